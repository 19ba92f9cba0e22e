"""One file's verdict and evidence on screen, as the Inspect and Review tabs both show them."""
