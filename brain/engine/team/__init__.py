"""Several agents in one room: who wakes, who may speak, and when they stop."""
