"""`lavoro rebuild`: restores a warehouse from the bronze folder."""
