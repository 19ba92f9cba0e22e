"""Score labelled files, calibrate on them, and measure the results."""
