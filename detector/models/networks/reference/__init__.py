"""The networks of the published reference systems."""
