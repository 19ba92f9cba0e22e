"""Model cards, ensembles, challengers and recalibrated copies."""
