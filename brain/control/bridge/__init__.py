"""Carries `Door` to agents from outside, as MCP. No rule about what an agent may do lives here."""
