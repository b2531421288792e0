"""The documents that people and agents write together."""
