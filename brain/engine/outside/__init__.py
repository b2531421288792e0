"""Agents whose model is elsewhere. Their calls come through a door, and pass all that a built-in agent's do."""
