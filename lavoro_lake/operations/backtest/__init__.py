"""`lavoro backtest`: replays the volume check on a table's history."""
