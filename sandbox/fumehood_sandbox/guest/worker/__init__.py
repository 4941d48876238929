"""The worker: a fork of the supervisor that runs agent code. Its entry point is `main.main`."""
