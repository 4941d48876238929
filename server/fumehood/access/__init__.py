"""Who a request comes from, what its token allows, and how much one user may ask for."""
