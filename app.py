"""The app's entry point: sign-in, navigation and theme. `clinsts app` serves it."""

import streamlit as st
from starlette.middleware import Middleware

from clinsts_core.ui.frame import apply_theme, person_menu
from clinsts_core.ui.messages import show_error, show_flashes
from clinsts_core.ui.navigation import current_page
from clinsts_core.ui.server.downloads import DOWNLOAD_ROUTE
from clinsts_core.ui.server.gate import Gate
from clinsts_core.ui.server.headers import SecurityHeaders
from clinsts_core.ui.server.index_page import INDEX_ROUTES
from clinsts_core.ui.server.sign_in import SIGN_IN_ROUTES
from clinsts_core.ui.server.start import lifespan
from clinsts_core.ui.session import identify_visitor


def main() -> None:
    apply_theme()
    visitor = identify_visitor()
    page = current_page(visitor.actor.role)
    st.set_page_config(page_title=f"{page.title} · ClinSTS")
    person_menu(visitor)
    show_flashes()
    page.run()


# Given a function, Streamlit never runs a script in pages/ by itself, so none can skip `main`.
app = st.App(
    main,
    routes=[*SIGN_IN_ROUTES, *INDEX_ROUTES, DOWNLOAD_ROUTE],
    middleware=[Middleware(SecurityHeaders), Middleware(Gate)],
    lifespan=lifespan,
    on_script_error=show_error,
)
