"""What every server shares: access, uploads and workers."""
