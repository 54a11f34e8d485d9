"""Rules for single rows, and the SQL pass that applies them."""
