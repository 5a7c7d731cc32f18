"""Generated shapes, and simulated sensors."""
