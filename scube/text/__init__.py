"""A sentence becomes a `Capture`, through a Hub model or the built-in one."""
