"""The status of each day, and which days are stale, missed or ready to build."""
