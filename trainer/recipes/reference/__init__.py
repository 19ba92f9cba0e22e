"""The recipes of the published systems. They share one task, and differ in their settings."""
