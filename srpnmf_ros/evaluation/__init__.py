"""Truth, scoring, simulated scenes and plots."""
