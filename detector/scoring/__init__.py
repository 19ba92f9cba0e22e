"""From a file to logits per window, and from those to a verdict."""
