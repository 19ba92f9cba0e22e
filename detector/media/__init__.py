"""Probe and decode video, images and sound."""
