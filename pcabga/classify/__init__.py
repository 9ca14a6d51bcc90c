"""Rules that call a sample's group, gene ranking, and cross-validation."""
