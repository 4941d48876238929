"""The supervisor: PID 1 of a sandbox, which owns the channel and never runs agent code."""
