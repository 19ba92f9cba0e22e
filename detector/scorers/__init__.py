"""Contents in, readings out."""
