import threading

import pytest

from lavoro_lake.orchestration.assets.prefetch import one_ahead


def test_the_next_commit_is_made_while_the_last_is_in_hand_and_a_fault_comes_in_its_turn():
    second_begun = threading.Event()

    def commits():
        yield []
        second_begun.set()
        yield ["second"]
        raise ValueError("third")

    ahead = one_ahead(commits())
    assert next(ahead) == []
    assert second_begun.wait(30)
    assert next(ahead) == ["second"]
    with pytest.raises(ValueError, match="third"):
        next(ahead)


def test_a_run_that_is_stopped_ends_the_commit_at_hand_and_lets_go_on_the_same_thread():
    steps = []

    def commits():
        try:
            for number in range(5):
                steps.append((number, threading.get_ident()))
                yield [number]
        finally:
            steps.append(("closed", threading.get_ident()))

    ahead = one_ahead(commits())
    next(ahead)
    ahead.close()
    assert [step for step, _ in steps] == [0, 1, "closed"]
    assert len({thread for _, thread in steps}) == 1
