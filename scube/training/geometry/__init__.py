"""Data and recipes for the voxel VAEs and diffusion models."""
