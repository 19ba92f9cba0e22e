"""Detect, track and align faces."""
