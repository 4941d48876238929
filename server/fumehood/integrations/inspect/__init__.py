"""A sandbox provider for Inspect. Its public names are in `fumehood.inspect_provider`."""
