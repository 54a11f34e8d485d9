"""`lavoro close`: freezes a month."""
