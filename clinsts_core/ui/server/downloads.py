"""Writes and sends the file of a download button, for the person to whom it was offered."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote
from weakref import WeakValueDictionary

from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from clinsts_core.errors import as_known
from clinsts_core.ui.i18n import nearest_language, texts_in
from clinsts_core.ui.messages import cause_and_remedy
from clinsts_core.ui.server.sign_in import COOKIE
from clinsts_core.ui.session import served_workspace
from clinsts_core.workflows.accounts.visits import find_visitor
from clinsts_core.workflows.context import Context
from clinsts_core.workflows.erasure import erased_since

DOWNLOAD_PATH = "/download"


@dataclass(frozen=True)
class Offer:
    context: Context
    file_name: str
    write: Callable[[Path], object]
    made_at: datetime = field(default_factory=lambda: datetime.now(UTC))


# By token. Each tab's session holds its own offers, so they end with it.
OFFERS: WeakValueDictionary[str, Offer] = WeakValueDictionary()


def send_file(request: Request) -> Response:
    visitor = find_visitor(served_workspace(), request.cookies.get(COOKIE))
    offer = OFFERS.get(request.path_params["token"])
    if (
        visitor is None
        or offer is None
        or offer.context.actor != visitor.actor
        # `write` may hold sentences that the page read when it was drawn.
        or erased_since(offer.context, offer.made_at)
    ):
        text = texts_in("shell", nearest_language(visitor.language if visitor else None))
        return PlainTextResponse(text["download_expired"], 404)
    try:
        return _written(offer)
    except Exception as error:
        if as_known(error) is None:
            logging.getLogger(__name__).exception("A download failed.")
        return PlainTextResponse(" ".join(cause_and_remedy(error, visitor.language)), 500)


def _written(offer: Offer) -> FileResponse:
    folder = TemporaryDirectory(dir=offer.context.workspace.scratch_folder)
    path = Path(folder.name, offer.file_name)
    try:
        offer.write(path)
        return FileResponse(
            path,
            headers={"X-File-Name": quote(offer.file_name)},
            filename=offer.file_name,
            stat_result=path.stat(),
            background=BackgroundTask(folder.cleanup),
        )
    except BaseException:
        folder.cleanup()
        raise


DOWNLOAD_ROUTE = Route(DOWNLOAD_PATH + "/{token}", send_file, methods=["POST"])
