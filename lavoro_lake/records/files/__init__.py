"""Records kept as files beside bronze: loads, commits, releases and closes."""
