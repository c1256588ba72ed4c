"""Training the appearance network, the sky decoder and the refiner."""
