"""Copies of gold for use outside the lake, each with the state of its days."""
