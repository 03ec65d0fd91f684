"""Audio and poses in, from files, bags, messages or the sound device; results out."""
