"""Completing the street: two latent diffusion models, for 0.4 m and then 0.1 m voxels."""
