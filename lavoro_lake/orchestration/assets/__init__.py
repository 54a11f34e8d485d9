"""The lake's tables as Dagster assets, and the events that a run reports."""
