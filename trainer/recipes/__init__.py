"""Ways to train a model, by name."""
