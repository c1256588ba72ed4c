"""Photos, folders, zips and transforms.json become undistorted views with pinhole cameras."""
