"""The run folder and its checkpoint. This is storage only, and knows no model."""
