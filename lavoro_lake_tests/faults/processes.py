"""Real `lavoro` processes, forked from one that has done the imports.

Importing takes longer than a whole run on so small a lake, and a kill during it would test nothing.
"""

import ctypes
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lavoro_lake.__main__ import main

PATIENCE = 600  # Seconds, after which a process is taken to hang.

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.preload"])


class Process:
    """One command on a lake. `prepare` runs in it first, to lay a trap or to break the product."""

    def __init__(self, lake, *arguments, prepare=(), **environment):
        self.arguments = [str(argument) for argument in arguments]
        self._scratch = tempfile.TemporaryDirectory(prefix="faults_")
        self._out, self._err = (Path(self._scratch.name) / name for name in ("out", "err"))
        self._err.touch()
        variables = {**os.environ, "LAVORO_HOME": str(lake.path), **environment}
        self._process = _FORKS.Process(
            target=_command,
            args=(self.arguments, prepare, variables, self._out, self._err),
            daemon=True,
        )
        self._process.start()
        self.pid = self._process.pid

    @property
    def is_alive(self):
        return self._process.is_alive()

    @property
    def said(self):
        return self._err.read_text(encoding="utf-8", errors="replace")

    def signal(self, number):
        if self.is_alive:
            os.kill(self.pid, number)

    def signal_after(self, cpu_seconds, number):
        """Count in the process's own CPU time, so that a busy machine does not move the moment."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            return  # It has already ended.
        deadline = time.monotonic() + PATIENCE
        while self.is_alive and time.monotonic() < deadline:
            try:
                left = cpu_seconds - time.clock_gettime(clock.value)
            except OSError:
                return
            if left <= 0:
                self.signal(number)
                return
            time.sleep(max(0.001, left / 4))

    def wait(self):
        self._process.join(PATIENCE)
        if self.is_alive:
            self._process.kill()
            raise AssertionError(f"lavoro {' '.join(self.arguments)} hangs:\n{self.said}")
        out = self._out.read_text(encoding="utf-8") if self._out.exists() else ""
        with self._scratch:
            return subprocess.CompletedProcess(
                self.arguments, self._process.exitcode, out, self.said
            )


def lavoro(lake, *arguments, **options):
    return Process(lake, *arguments, **options).wait()


def succeed(lake, *arguments, **options):
    result = lavoro(lake, *arguments, **options)
    assert result.returncode == 0, f"lavoro {' '.join(result.args)}:\n{result.stderr}"
    return result


def apart(function, *arguments):
    """Call a function in a process of its own, so that no lock or cache of ours colours it."""
    ours, theirs = _FORKS.Pipe(duplex=False)
    process = _FORKS.Process(target=_reply, args=(theirs, function, arguments), daemon=True)
    process.start()
    theirs.close()
    with ours:
        if not ours.poll(PATIENCE):
            process.kill()
            raise AssertionError(f"{function.__name__} hangs")
        answer = pickle.loads(ours.recv_bytes())
    process.join()
    return answer


def _reply(pipe, function, arguments):
    pipe.send_bytes(pickle.dumps(function(*arguments)))


def _command(arguments, prepare, variables, out, err):
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    tempfile.tempdir = None  # So that TMPDIR is read again.
    for descriptor, path in enumerate((out, err), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for step in prepare:
        step()
    sys.argv = ["lavoro", *arguments]
    main()
