"""Judges what a day holds against the table's trusted days. docs/values.md gives the method."""
