"""Mail as actions: write one, and read what the audience may."""
