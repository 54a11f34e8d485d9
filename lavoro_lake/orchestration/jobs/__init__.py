"""Dagster jobs: the loads, and one job for each operation."""
