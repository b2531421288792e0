"""A turn with tools: its steps, its calls, their approvals, and how people steer it."""
