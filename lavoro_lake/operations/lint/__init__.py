"""`lavoro lint`: checks declarations, templates and stored values against the conventions."""
