"""Fakes made from genuine media, and damage applied to both classes alike."""
