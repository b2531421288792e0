"""Apps: the tools of MCP servers. Only the modules that a connection loads import the SDK, which is slow to load."""

import logging

# The SDK logs what servers send, secrets and all. What matters of it reaches the app's fault, scrubbed.
for _logger in map(logging.getLogger, ("mcp.client", "mcp.shared", "client")):
    _logger.propagate = False
    _logger.addHandler(logging.NullHandler())
