"""The benchmark. doc/performance.md gives its method and its results."""
