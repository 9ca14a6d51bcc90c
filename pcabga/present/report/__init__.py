"""One self-contained page, built from a result cube alone."""
