"""What each pixel shows and how far away it is, and from that, how the cameras stand."""
