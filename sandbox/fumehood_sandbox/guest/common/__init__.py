"""What the supervisor and the worker both use. The host imports frames, paths and planner too."""
