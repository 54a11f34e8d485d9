"""Dagster resources for the two warehouses."""
