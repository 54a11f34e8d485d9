"""Streams the sheets of each workbook format as rows of one form, and reads a table from them.

Spreadsheet libraries hold a sheet's whole area in memory, and give an error or a formula that was
never calculated as an empty cell. So the formats that can be streamed are parsed here.
"""
