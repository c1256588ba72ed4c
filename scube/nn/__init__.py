"""What the networks of several stages share."""
