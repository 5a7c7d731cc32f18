"""Sweeps, reports and noise studies."""
