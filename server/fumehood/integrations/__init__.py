"""fumehood inside other frameworks: Inspect, and pytest."""
