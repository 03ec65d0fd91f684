"""Fits the engine's model. `make model` runs it, and docs/model.md explains it."""
