"""The public analyses, each a recipe on the parts below it."""
