"""The types through which the stages meet. docs/inputs.md settles their conventions."""
