"""Pictures of a scene: the rasteriser, views with their sky, camera paths and video."""
