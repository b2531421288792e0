"""What a model can do: one action interface, and the groups of tools behind it."""
