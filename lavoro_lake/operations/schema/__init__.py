"""`lavoro schema`: shows or accepts a source's expected columns."""
