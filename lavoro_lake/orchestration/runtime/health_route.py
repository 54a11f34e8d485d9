"""Serves the health page from the UI's own address, so that a run can link to it.

Dagster has no way to add a page, and a browser does not follow a link to a file. So this adds a
route to the private class of Dagster's web server.
"""

from typing import Any

from dagster_webserver.webserver import DagsterWebserver
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from lavoro_lake.catalog.home import open_home
from lavoro_lake.orchestration.names import HEALTH_PAGE_PATH
from lavoro_lake.orchestration.runtime.start_gate import wait_at_gate

_DAGSTER_ROUTES: Any = DagsterWebserver.build_routes


def add_health_route() -> None:
    def routes(server: Any) -> list[Route]:
        wait_at_gate()  # The server has loaded the definitions, and listens next.
        return [Route(HEALTH_PAGE_PATH, _page), *_DAGSTER_ROUTES(server)]

    DagsterWebserver.build_routes = routes  # type: ignore[method-assign]


def _page(_: Request) -> Response:
    file = open_home().health_page
    if not file.is_file():
        return PlainTextResponse(f"{file} does not exist. Launch the job relatorio_de_saude.", 404)
    return FileResponse(file, headers={"Cache-Control": "no-store"})
