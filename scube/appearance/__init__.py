"""Colour for the scene: Gaussians on its surfaces, the sky behind them, and each photo's exposure."""
