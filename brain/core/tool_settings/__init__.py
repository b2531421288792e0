"""The settings of tools: one table to a file."""
