"""Measurements as a network's inputs: arrays of fixed shape, scaled to about one. What can't be measured is absent."""
