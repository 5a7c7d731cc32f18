"""The run folder, its checkpoint, and loading a trained model."""
