"""A run's folder, process, loop and progress."""
