"""Data, losses and recipes for the perception networks."""
