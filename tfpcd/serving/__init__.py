"""SavedModels: their signatures, writing and checking."""
