"""The permutation test, markers, gene sets and intervals."""
