"""The auto-encoder of whole shapes."""
