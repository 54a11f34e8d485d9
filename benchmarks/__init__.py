"""Times real `lavoro` processes on invented data. docs/performance.md has the method."""
