"""Settings, array files and presets, and parameter files."""
