"""Templates, wording and figures."""
