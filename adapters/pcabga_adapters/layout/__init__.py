"""Which rows of a table are genes and which columns are samples, where its format does not say."""
