"""`lavoro reconcile`: compares bronze with its source, and repairs what differs."""
