"""Speed and accuracy beside other tools. See docs/benchmarks.md."""
