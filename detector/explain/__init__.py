"""Why a model answered as it did. Everything here calls a model, and imports torch only when called."""
