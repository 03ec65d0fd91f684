"""What is heard, and from where: samples to votes."""
