"""Picks the source files, and the parts of them, that a sandbox needs to run the tools."""
