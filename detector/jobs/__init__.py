"""Background work in killable processes, with progress, cancelling and state on disk."""
