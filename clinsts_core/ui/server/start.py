"""What happens before the server takes its first request, however it was started."""

from __future__ import annotations

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from clinsts_core.errors import ClinSTSError, InputError
from clinsts_core.logs import hide_exception_text
from clinsts_core.ui.session import served_workspace
from clinsts_core.workflows.accounts.visits import check_may_listen


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    hide_exception_text()
    try:
        check_may_listen(served_workspace(), st.get_option("server.address") or "")
    except ClinSTSError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        # Raising here would bury the remedy under the server's traceback.
        os._exit(2 if isinstance(error, InputError) else 1)
    yield
