"""The app's tabs."""
