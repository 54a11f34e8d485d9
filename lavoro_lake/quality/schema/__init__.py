"""Checks that a source still has the expected columns and types."""
