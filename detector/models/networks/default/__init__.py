"""The networks of the `default` architecture."""
