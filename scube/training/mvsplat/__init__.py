"""Training MVSplat on procedural streets and posed clips."""
