"""The lifecycle of sessions, on a simulated backend and in virtual time."""
