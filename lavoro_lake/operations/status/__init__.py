"""`lavoro status`: lists what is wrong, what it reaches, and what to do."""
