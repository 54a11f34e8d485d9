"""`lavoro release`: accepts a held or doubted day."""
