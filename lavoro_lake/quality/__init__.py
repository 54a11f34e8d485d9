"""Data quality: rules for rows, checks for days, and the masking of personal data."""
