"""The part of the grid that is completed, and the sizes of its voxels and latent cells."""

from scube.core.voxels import COARSE_SPAN, COARSE_VOXEL_M, GRID_BELOW_GROUND_M, GRID_SHAPE

LATENT_SPAN = 4  # Voxels along the edge of a latent cell, at either level.
LATENT_CELL_M = LATENT_SPAN * COARSE_VOXEL_M
# From 5 m under the ground to 20 m over it, in coarse voxels. What photos show above that stays as it is.
FLOOR, LAYERS = 20, 64
FLOOR_BELOW_GROUND_M = GRID_BELOW_GROUND_M - FLOOR * COARSE_VOXEL_M
COARSE_SHAPE = (GRID_SHAPE[0] // COARSE_SPAN, GRID_SHAPE[1] // COARSE_SPAN, LAYERS)
LATENT_SHAPE = (COARSE_SHAPE[0] // LATENT_SPAN, COARSE_SHAPE[1] // LATENT_SPAN, LAYERS // LATENT_SPAN)
