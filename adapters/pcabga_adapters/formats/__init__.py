"""One small adapter for each format."""
