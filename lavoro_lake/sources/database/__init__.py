"""Reads a company's database: connections, the statement, and the extraction."""
