"""What Ctrl-C and SIGTERM do to a command."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_SAID = "Interrupted. Every day is whole, old or new. Run the command again to finish it."
# For the command to tidy up. A driver that waits for its database never hears the signal.
_GRACE_SECONDS = 5


@contextmanager
def interruptible() -> Iterator[None]:
    """End the process on either signal, with one line and the status 128 plus its number."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1:
            _leave(number)
        raise KeyboardInterrupt

    def watch() -> None:
        with reading:
            while heard := reading.recv(1):
                # `lavoro dev` and `serve` set handlers of their own, and wait for their server.
                if signal.getsignal(heard[0]) is stop:
                    time.sleep(_GRACE_SECONDS)
                    _leave(heard[0])

    reading, writing = socket.socketpair()
    writing.setblocking(False)
    threading.Thread(target=watch, daemon=True).start()
    wakeup = signal.set_wakeup_fd(writing.fileno())
    # A background job ignores Ctrl-C, which is meant for the one in front.
    heeded = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, stop) for number in heeded}
    try:
        yield
    finally:
        # Whatever is being raised: a library may have turned the interrupt into its own error.
        if received:
            _leave(received[0])
        for number, handler in handlers.items():
            signal.signal(number, handler)
        signal.set_wakeup_fd(wakeup)
        writing.close()


def _leave(number: int) -> NoReturn:
    """Do not wait for threads at work. Nothing they write counts before it is whole."""
    with suppress(OSError, RuntimeError):
        print(_SAID, file=sys.stderr, flush=True)
    os._exit(128 + number)
