"""The Dagster UI of a lake, served on loopback with its daemon, and opened in Chromium."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import yaml
from playwright.sync_api import expect, sync_playwright

from lavoro_lake_tests.servers import free_port, need

PATIENCE = int(os.environ.get("LAVORO_TEST_PATIENCE", "240"))


def chromium():
    return need(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")


@contextmanager
def dagster_ui(lake, port=None):
    program, port = chromium(), port or free_port()
    address = f"http://127.0.0.1:{port}"
    log = lake.path / "server.log"
    with (
        log.open("w") as output,
        lavoro(lake, "dev", "--port", port, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until(lambda: address in log.read_text() or server.poll() is not None)
            assert server.poll() is None, log.read_text()
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=program)
                size = {"width": 1500, "height": 1000}
                context = browser.new_context(base_url=address, viewport=size)
                context.set_default_timeout(PATIENCE * 1000)
                context.route(lambda url: not url.startswith(address), lambda route: route.abort())
                expect.set_options(timeout=PATIENCE * 1000)
                yield Ui(context.new_page())
                browser.close()
        finally:
            server.terminate()


def lavoro(lake, *arguments, **options):
    command = [sys.executable, "-m", "lavoro_lake", *map(str, arguments)]
    environment = os.environ | {"LAVORO_HOME": str(lake.path)}
    return subprocess.Popen(command, env=environment, text=True, **options)


class Ui:
    """What a person does in the UI. An asset is named by its path, as in `gold/operacoes/x`."""

    def __init__(self, page):
        self.page = page

    def sees(self, text):
        """Wait for the text to show, without reloading the page."""
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def picture(self, name):
        if folder := os.environ.get("LAVORO_TEST_SCREENSHOTS"):
            self.page.wait_for_timeout(1500)
            self.page.screenshot(path=f"{folder}/{name}.png")

    def open_partition(self, asset, day):
        self.page.goto(f"/assets/{asset}?view=partitions&partition={day}")

    def open_check(self, asset, name="trusted"):
        self.page.goto(f"/assets/{asset}?view=checks&checkDetail={name}")

    def row(self, label):
        """Find an entry of a table of metadata."""
        cell = self.page.get_by_role("cell", name=label, exact=True)
        return self.page.get_by_role("row").filter(has=cell).last

    def follow(self, link):
        self.page.goto(link.get_attribute("href"))

    def launchpad_config(self):
        editor = self.page.locator(".CodeMirror").first
        expect(editor).to_contain_text("ops")
        (op,) = yaml.safe_load(editor.evaluate("e => e.CodeMirror.getValue()"))["ops"].values()
        return op["config"]

    def launch(self, op=None, **config):
        """Launch the open launchpad, with this config if any, and go to the run's page."""
        if op:
            text = yaml.safe_dump({"ops": {op: {"config": config}}})
            editor = self.page.locator(".CodeMirror").first
            editor.evaluate("(e, text) => e.CodeMirror.setValue(text)", text)
        self.sees("No errors")
        self.click("Launch Run")
        self.page.wait_for_url(re.compile("/runs/"))

    def launch_job(self, job, op=None, **config):
        self.page.goto(f"/locations/lavoro_lake/jobs/{job}/playground")
        self.launch(op, **config)

    def open_launched_run(self):
        """Go to the run that the last click launched, which a toast announces."""
        short = self.page.get_by_text("Launched run").first.inner_text().split()[-1]
        runs = self.ask("{ runsOrError(limit: 20) { ... on Runs { results { id } } } }")
        (run,) = (r["id"] for r in runs["runsOrError"]["results"] if r["id"].startswith(short))
        self.page.goto(f"/runs/{run}")

    def run_ends(self, event="RUN_SUCCESS"):
        self.sees(event)

    def find_in_log(self, text):
        self.page.get_by_placeholder("Filter…").last.fill(text)

    def ask(self, query):
        """Ask what the pages ask, for the facts of more assets than one screen shows."""
        answer = self.page.request.post("/graphql", data={"query": query}).json()
        assert "errors" not in answer, answer
        return answer["data"]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(1)
