"""Streamlit's HTML page, told where its server is.

Opened at /train, it would otherwise look for a server under /train first, and log the failures.
"""

from __future__ import annotations

from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from clinsts_core.ui.navigation import DESTINATIONS

_HEAD = """<title>ClinSTS</title>
<script>window.__streamlit = { BACKEND_BASE_URL: location.origin }</script>"""


@cache
def index_html() -> str:
    page = files("streamlit").joinpath("static", "index.html").read_text(encoding="utf-8")
    return page.replace("<title>Streamlit</title>", _HEAD)


def show_index(_request: Request) -> Response:
    return HTMLResponse(index_html())


INDEX_ROUTES = [Route(f"/{name}", show_index) for name in ("", *(d.name for d in DESTINATIONS))]
