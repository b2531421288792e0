"""The built-in chat, and the demo company that lives in it."""
