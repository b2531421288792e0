"""The settings of shared work, and of agents from outside."""
