"""The one linear model: sums over the table, and least squares for every gene from those sums."""
