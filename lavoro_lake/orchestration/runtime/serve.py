"""Starts Dagster's UI and daemon. The UI listens on loopback only."""

import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from threading import Thread
from typing import Any

from lavoro_lake.catalog.home import Home
from lavoro_lake.model.errors import UsageError
from lavoro_lake.orchestration.runtime.instance import prepare_instance
from lavoro_lake.orchestration.runtime.start_gate import closed_gate

HOST = "127.0.0.1"


def serve(home: Home, port: int, *, browse: bool, after: Callable[[], None] | None = None) -> int:
    """Run `dagster dev` on the lake until it is interrupted.

    It starts up while `after` is called, but neither listens nor runs anything until that returns.
    """
    return _run(home, ["dagster", "dev"], port, browse=browse, after=after)


def serve_ui(home: Home, port: int, *, read_only: bool) -> int:
    return _run(home, ["dagster_webserver", *["--read-only"] * read_only], port)


def serve_daemon(home: Home) -> int:
    return _run(home, ["dagster._daemon", "run"], None)


def require_free_port(port: int) -> None:
    if _is_listening(port):
        raise UsageError(f"Port {port} is in use. Stop what is on it, or choose with --port.")


def _run(
    home: Home,
    program: list[str],
    port: int | None,
    *,
    browse: bool = False,
    after: Callable[[], None] | None = None,
) -> int:
    if port:
        require_free_port(port)
    folder = prepare_instance(home)
    command = [sys.executable, "-m", *program, "-w", "workspace.yaml", "--log-level", "warning"]
    if port:
        command += ["--host", HOST, "--port", str(port)]
    # A background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM as well.
    on_interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)
    # Started in Dagster's folder, where no stray .env or pyproject.toml can redirect it.
    start = partial(subprocess.Popen, command, cwd=folder)
    quiet = {"PYTHONWARNINGS": "ignore"} | dict(os.environ)
    if not after:
        with start(env=quiet) as server:
            return _wait(server, port, browse=browse)
    with ExitStack() as serving:
        with closed_gate(folder) as gate:
            # Its errors wait too. Stopped while it starts up, it would print a stack trace.
            server = serving.enter_context(start(env=quiet | gate, stderr=subprocess.PIPE))
            signal.signal(signal.SIGINT, on_interrupt)
            try:
                after()
            except BaseException:
                server.terminate()
                raise
            signal.signal(signal.SIGINT, signal.default_int_handler)
        assert server.stderr
        errors = Thread(target=_copy_errors, args=[os.dup(server.stderr.fileno())], daemon=True)
        errors.start()
        serving.callback(errors.join, 1)
        return _wait(server, port, browse=browse)


def _copy_errors(pipe: int) -> None:
    while text := os.read(pipe, 4096):
        os.write(sys.stderr.fileno(), text)


def _wait(server: subprocess.Popen[Any], port: int | None, *, browse: bool) -> int:
    signal.signal(signal.SIGTERM, lambda *_: server.terminate())
    try:
        while port and server.poll() is None and not _is_listening(port):
            time.sleep(0.3)
        if port and server.poll() is None:
            address = f"http://{HOST}:{port}/asset-groups"
            print(f"The lake is at {address} (Ctrl-C stops it).", file=sys.stderr)
            if browse:
                webbrowser.open(address)
        status = server.wait()
    except KeyboardInterrupt:
        server.terminate()
        server.wait()
        return 0
    return 0 if status == -signal.SIGTERM else status


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
