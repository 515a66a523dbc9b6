"""The speed table: each figure is a ratio to a peer in the same run. See docs/benchmarks.md."""
