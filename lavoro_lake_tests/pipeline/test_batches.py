"""Days go back in the queue in their own order, and none is lost or repeated."""

from lavoro_lake.pipeline.batches import Batches


def test_halving_isolates_the_bad_day_and_keeps_the_order():
    batches, done, failed = Batches([1, 2, 3, 4, 5], [6]), [], []
    for days in batches:
        if 4 not in days:
            done.append(days)
        elif not batches.halve():
            failed.append(days)
    assert (done, failed) == ([[1, 2], [3], [5], [6]], [[4]])


def test_the_days_that_a_batch_does_not_keep_come_next():
    batches = Batches([1, 2, 3, 4, 5], [6])
    assert [batches.keep(days[::2]) for days in batches] == [[1, 3, 5], [2], [4], [6]]
