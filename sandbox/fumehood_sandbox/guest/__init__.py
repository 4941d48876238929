"""The runtime inside a sandbox. Standard library only, Python 3.10 or later."""

RUNTIME_PACKAGE = __name__
"""In a sandbox, each of the runtime's modules has the file name `<RUNTIME_PACKAGE.module>`."""
