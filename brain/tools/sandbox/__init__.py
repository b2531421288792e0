"""Shell and Python for the model, inside bubblewrap."""
