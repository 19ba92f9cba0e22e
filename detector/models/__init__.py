"""Networks, their checkpoints and the runners that execute them."""
