"""What is done to the values before an analysis, learned without labels and replayed on new samples."""
