"""What each signal reads from a file, when it applies, and when it is out of its depth."""
