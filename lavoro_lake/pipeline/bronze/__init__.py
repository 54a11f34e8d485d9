"""Loads a source into Parquet files, and publishes them as a bronze table."""
