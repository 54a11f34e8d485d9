"""`lavoro profile`: describes a table or a file, and drafts its declaration."""
