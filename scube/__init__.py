"""SCube: a few street photos in, a large 3D Gaussian scene out."""
