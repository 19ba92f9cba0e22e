"""From readings and declarations to the one verdict."""
