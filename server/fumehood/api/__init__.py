"""A server's interfaces: REST, MCP and the console, and the HTTP guards that they share."""
