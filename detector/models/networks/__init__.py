"""The PyTorch definitions. Nothing outside this package and the torch runner needs torch to score a file."""
