"""Labelled files, how they are split, and what is cached from them."""
