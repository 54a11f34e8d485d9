"""The lake's records: manifests beside bronze, and the ctl tables in the warehouse."""
