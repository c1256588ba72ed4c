"""A simulated LiDAR: rays traced against a scene's Gaussians. docs/usage.md describes it."""
