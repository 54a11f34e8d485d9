"""Checks on a whole day: its ledger, its rules, and rows that vanished."""
