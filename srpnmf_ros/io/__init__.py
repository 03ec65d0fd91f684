"""Audio files, bags, the sound device, array files and presets."""
