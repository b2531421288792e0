"""Reminders and recurring jobs: asking for them in plain words, and firing them."""
