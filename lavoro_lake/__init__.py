"""Turns ERP databases and dropped files into audited bronze, silver and gold tables.

The public surface is the `lavoro` command, `lavoro_lake.declare` and `lavoro_lake.definitions`.
"""

import os

# Unless this is set, pandera sets it on import, and Arrow then drops the offset of a datetime.
os.environ.setdefault("PYARROW_IGNORE_TIMEZONE", "")
