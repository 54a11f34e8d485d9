"""Dagster's instance: its settings, its event log, and starting runs and servers."""
