"""How the built-in text model is trained."""
