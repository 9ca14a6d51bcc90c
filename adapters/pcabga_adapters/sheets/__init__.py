"""Sample annotations from a file or a DataFrame, and how they are joined to a table."""
