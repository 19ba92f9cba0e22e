"""Stored analyses, their media, and what reviewers made of them."""
