"""The Numba rasteriser: project Gaussians to splats, sort the splats into tiles, blend each tile."""
