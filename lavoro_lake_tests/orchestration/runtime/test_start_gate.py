"""The UI and the daemon start up during the demo's load, and wait until it has succeeded."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from lavoro_lake.orchestration.runtime.launch import open_instance
from lavoro_lake_tests.browser import wait_until
from lavoro_lake_tests.servers import free_port

pytestmark = pytest.mark.slow

SERVE = """
import sys, typer
from lavoro_lake.catalog.graph import Catalog
from lavoro_lake.catalog.home import open_home
from lavoro_lake.cli.dev import serve_lake

def load():
    if input() == "fail":
        sys.exit(3)

@typer.run
def serve(port: int):
    serve_lake(Catalog(open_home()), port, browse=False, load=load)
"""
# Each Python process that starts runs this. It notes who has had to wait for the gate's lock.
NOTE_WAITS = """
import logging, os, pathlib

class Note(logging.Handler):
    def emit(self, record):
        if "not acquired" in record.msg and "gate.lock" in record.getMessage():
            (pathlib.Path(__file__).parent / f"{os.getpid()}.waiting").touch()

logging.getLogger("filelock").setLevel("DEBUG")
logging.getLogger("filelock").addHandler(Note())
logging.getLogger("filelock").propagate = False
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def heartbeats(lake):
    with open_instance(lake.open().catalog) as instance:
        return instance.get_daemon_heartbeats()


@pytest.fixture
def loading(lake, tmp_path_factory):
    """A command in its load, whose UI and daemon have both reached the gate."""
    notes, port = tmp_path_factory.mktemp("notes"), free_port()
    (notes / "sitecustomize.py").write_text(NOTE_WAITS)
    path = os.pathsep.join(filter(None, [str(notes), os.environ.get("PYTHONPATH")]))
    with subprocess.Popen(
        [sys.executable, "-c", SERVE, str(port)],
        env=os.environ | {"LAVORO_HOME": str(lake.path), "PYTHONPATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as command:
        try:
            wait_until(lambda: len(list(notes.glob("*.waiting"))) == 2 or command.poll())
            assert command.poll() is None, command.stderr.read()
            assert not is_listening(port) and not heartbeats(lake)
            yield command, port
        finally:
            command.terminate()


def test_they_go_on_when_the_load_ends(lake, loading):
    command, port = loading
    print("done", file=command.stdin, flush=True)

    assert any(f"The lake is at http://127.0.0.1:{port}" in line for line in command.stderr)
    wait_until(lambda: heartbeats(lake))
    command.terminate()
    assert command.wait() == 0


@pytest.mark.parametrize("killed", [False, True], ids=["fails", "is killed"])
def test_they_end_without_serving_when_the_load(lake, loading, killed):
    command, port = loading
    if killed:
        command.kill()

    # This returns only when every process that shares the standard output has ended.
    _, errors = command.communicate(None if killed else "fail\n", timeout=90)

    assert command.returncode == (-signal.SIGKILL if killed else 3)
    assert "Traceback" not in errors, errors
    assert not is_listening(port) and not heartbeats(lake)
