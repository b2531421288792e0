"""What shared work needs of the engine: calls that people make by hand, and whatever wakes an agent."""
