"""Code mode: a short program that chains tool calls."""
