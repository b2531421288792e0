"""Threads that have gone quiet with something left open."""
