"""`lavoro retain`: summarises old records, and measures their storage."""
