"""Service level objectives and their error budgets."""
