"""Ends a command cleanly on Ctrl-C or SIGTERM."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_MESSAGE = "Interrupted. Every day is whole, old or new. Run the command again to finish it."
# How long the command has to clean up. A driver that is waiting for its database never sees the
# signal, so the process is ended after this time.
_GRACE_SECONDS = 5


@contextmanager
def interruptible() -> Iterator[None]:
    """On either signal, print one line and exit with 128 plus the signal's number."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1:
            _exit_now(number)
        raise KeyboardInterrupt

    def watch() -> None:
        with reading:
            while heard := reading.recv(1):
                # `lavoro dev` and `serve` set handlers of their own, and wait for their server.
                if signal.getsignal(heard[0]) is stop:
                    time.sleep(_GRACE_SECONDS)
                    _exit_now(heard[0])

    reading, writing = socket.socketpair()
    writing.setblocking(False)
    threading.Thread(target=watch, daemon=True).start()
    wakeup = signal.set_wakeup_fd(writing.fileno())
    # A background job ignores Ctrl-C, which is meant for the foreground job.
    handled = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop) for number in handled}
    try:
        yield
    finally:
        # Exit whatever the exception is: a library may have turned the interrupt into its own
        # error.
        if received:
            _exit_now(received[0])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(wakeup)
        writing.close()


def _exit_now(number: int) -> NoReturn:
    """Exit without waiting for other threads. An unfinished write never counts as done."""
    with suppress(OSError, RuntimeError):
        print(_MESSAGE, file=sys.stderr, flush=True)
    os._exit(128 + number)
