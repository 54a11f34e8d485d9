from datetime import UTC, datetime

import pytest
import time_machine

from lavoro_lake_tests.status.recorded_history import History


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 1, 21, 9, tzinfo=UTC), tick=False) as clock:
        yield clock


@pytest.fixture
def history(lake, clock):
    opened = lake.open()
    with opened.warehouse.writer(next(iter(opened.catalog.tables))) as session:
        yield History(lake, session)
