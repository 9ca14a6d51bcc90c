"""Results in plain words, tables and one page, from the cube alone."""
