"""What a person can hand on: the report, keyframes and an annotated video."""
