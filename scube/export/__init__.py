"""The files of a result folder. docs/outputs.md describes them."""
