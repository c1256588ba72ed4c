"""MVSplat (Chen et al., 2024): depth and Gaussians from matching posed photos. See docs/mvsplat.md."""
