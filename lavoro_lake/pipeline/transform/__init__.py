"""Builds silver and gold days from their templates."""
