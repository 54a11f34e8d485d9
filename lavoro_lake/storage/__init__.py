"""Folders, buckets and locks, on one machine or shared by several."""
