"""Geometry, array responses and spectra, which everything that hears is built on."""
