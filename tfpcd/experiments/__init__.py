"""Sweeps, reports, and studies of a trained model."""
