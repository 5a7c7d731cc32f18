"""Grids of runs, their records, and reports on them."""
