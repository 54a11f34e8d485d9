"""`lavoro doctor`: checks that the lake can reach everything that its settings name."""
