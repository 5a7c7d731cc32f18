"""The steps that turn a scan and a cell network into a denser scan."""
