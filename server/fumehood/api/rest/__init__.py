"""The REST interface: its routes, and what they share."""
