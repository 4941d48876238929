"""Who a request comes from, and the one place that decides what they may do."""
