"""Plain values, ports, config and errors. Imports nothing else of Brain's."""
