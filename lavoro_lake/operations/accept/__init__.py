"""`lavoro accept`: goes ahead with a change of settings that stopped a run."""
