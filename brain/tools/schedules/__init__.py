"""Reminders and recurring jobs: reading times, and the tools that manage them."""
