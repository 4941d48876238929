"""The web console: public static files, and the few routes behind the token that only it needs."""
