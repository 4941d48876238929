"""The REST routes. Each only translates to a call on the caller or one of its sessions."""
