"""Stops a run when an edit to the settings would rewrite or erase what is published."""
