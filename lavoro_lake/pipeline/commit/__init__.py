"""Commits a table's rows together with their records."""
