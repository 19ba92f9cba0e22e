"""Datasets, augmentation, recipes, training, evaluation and calibration."""
