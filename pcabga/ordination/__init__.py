"""The weighted table, its sums, its decomposition, and the projection of samples."""
