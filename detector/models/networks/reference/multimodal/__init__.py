"""The `multimodal` architecture: picture, sound and measurements, joined by a transformer."""
