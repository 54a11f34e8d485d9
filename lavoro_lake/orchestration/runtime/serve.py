"""Starts Dagster's UI and daemon. The UI listens on loopback only."""

import os
import signal
import socket
import subprocess
import sys
import time
import webbrowser

from lavoro_lake.catalog.home import Home
from lavoro_lake.model.errors import UsageError
from lavoro_lake.orchestration.runtime.instance import prepare_instance

HOST = "127.0.0.1"


def serve(home: Home, port: int, *, browse: bool) -> int:
    """Run `dagster dev` on the lake until it is interrupted."""
    return _run(home, ["dagster", "dev"], port, browse=browse)


def serve_ui(home: Home, port: int, *, read_only: bool) -> int:
    return _run(home, ["dagster_webserver", *["--read-only"] * read_only], port)


def serve_daemon(home: Home) -> int:
    return _run(home, ["dagster._daemon", "run"], None)


def require_free_port(port: int) -> None:
    if _is_listening(port):
        raise UsageError(f"Port {port} is in use. Stop what is on it, or choose with --port.")


def _run(home: Home, program: list[str], port: int | None, *, browse: bool = False) -> int:
    if port:
        require_free_port(port)
    # A background job inherits an ignored SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    folder = prepare_instance(home)
    command = [sys.executable, "-m", *program, "-w", "workspace.yaml", "--log-level", "warning"]
    if port:
        command += ["--host", HOST, "--port", str(port)]
    # Started in Dagster's folder, where no stray .env or pyproject.toml can redirect it.
    quiet = {"PYTHONWARNINGS": "ignore"} | dict(os.environ)
    with subprocess.Popen(command, cwd=folder, env=quiet) as server:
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
