"""Records kept in the warehouse, in the `ctl` dataset."""
