"""Fitting models to data, and comparing them."""
