"""The sign-in page and its cookie. It is plain HTML: no Streamlit session exists before it."""

from __future__ import annotations

import re
from dataclasses import asdict
from html import escape
from string import Template
from urllib.parse import quote, urlencode

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from clinsts_core.config import asset_path
from clinsts_core.errors import ClinSTSError, ForbiddenError, InputError
from clinsts_core.ui.i18n import LANGUAGE_NAMES, InterfaceLanguage, nearest_language, texts_in
from clinsts_core.ui.session import served_workspace
from clinsts_core.workflows.accounts import people, visits
from clinsts_core.workflows.context import Context

COOKIE = "clinsts_visit"
SIGN_IN_PATH = "/sign-in"
SIGN_OUT_PATH = "/sign-out"
SESSION_PATH = "/session"
OPEN_PATHS = (SIGN_IN_PATH, SIGN_OUT_PATH, SESSION_PATH)


def show_form(request: Request) -> Response:
    return _page(request)


async def submit_form(request: Request) -> Response:
    async with request.form(max_files=0, max_fields=4, max_part_size=8192) as form:
        name, password = (str(form.get(field, "")) for field in ("name", "password"))
    return await run_in_threadpool(_admit, request, name, password)


def sign_out(request: Request) -> Response:
    visits.sign_out(served_workspace(), request.cookies.get(COOKIE, ""))
    response = RedirectResponse(SIGN_IN_PATH, 303)
    response.delete_cookie(COOKIE, httponly=True)
    return response


def session_state(request: Request) -> Response:
    visitor = visits.find_visitor(served_workspace(), request.cookies.get(COOKIE))
    return JSONResponse({} if visitor is None else asdict(visitor.actor))


SIGN_IN_ROUTES = [
    Route(SIGN_IN_PATH, show_form, methods=["GET"]),
    Route(SIGN_IN_PATH, submit_form, methods=["POST"]),
    Route(SIGN_OUT_PATH, sign_out, methods=["POST"]),
    Route(SESSION_PATH, session_state, methods=["GET"]),
]


def _admit(request: Request, name: str, password: str) -> Response:
    workspace, language = served_workspace(), _language(request)
    try:
        if visits.accounts_exist(workspace):
            address = request.client.host if request.client else ""
            token = visits.sign_in(workspace, name, password, address, language)
        else:
            token = visits.pick_name(workspace, name, language)
        # A language that was asked for outranks the saved one; the browser's own does not.
        if "language" in request.query_params and (
            visitor := visits.find_visitor(workspace, token)
        ):
            people.set_language(Context(workspace, visitor.actor), language)
    except visits.ThrottledError:
        return _page(request, name, "throttled", 429)
    except (visits.WrongPasswordError, ForbiddenError):
        return _page(request, name, "wrong_password", 401)
    except InputError:
        return _page(request, name, "unusable_name", 400)
    except ClinSTSError as error:
        return PlainTextResponse(str(error), 503)
    visits.sign_out(workspace, request.cookies.get(COOKIE, ""))
    response = RedirectResponse(_destination(request), 303)
    response.set_cookie(
        COOKIE,
        token,
        max_age=int(visits.SIGNED_IN_FOR.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", "").startswith("https:"),
    )
    return response


def _destination(request: Request) -> str:
    """The page that was asked for. Anything else could lead to another site."""
    wanted = request.query_params.get("next", "")
    return wanted if re.fullmatch(r"/[a-z_]*(\?[!-~]*)?", wanted) else "/"


def _language(request: Request) -> InterfaceLanguage:
    return nearest_language(
        request.query_params.get("language") or request.headers.get("accept-language")
    )


def _page(request: Request, name: str = "", problem: str = "", status: int = 200) -> Response:
    language = _language(request)
    other: InterfaceLanguage = "en" if language == "ja" else "ja"
    text = {key: escape(value) for key, value in texts_in("shell", language).items()}
    if visits.accounts_exist(served_workspace()):
        fields = _password_fields(text, knows_name=bool(name))
    else:
        fields = _name_fields(text)
    if problem:
        problem = f'<p role="alert">{text[problem].format(minutes=visits.THROTTLE_MINUTES)}</p>'
    other_query = urlencode({"next": _destination(request), "language": other})
    page = Template(asset_path("sign_in.html").read_text(encoding="utf-8")).substitute(
        fields,
        name=escape(name),
        problem=problem,
        language=language,
        other_language=other,
        other_language_name=LANGUAGE_NAMES[other],
        other_language_url=escape(f"{SIGN_IN_PATH}?{other_query}"),
        icon=f"data:image/svg+xml,{quote(asset_path('icon.svg').read_bytes())}",
        font=st.get_option("theme.font"),
    )
    return HTMLResponse(page, status)


def _password_fields(text: dict[str, str], knows_name: bool) -> dict[str, str]:
    name_focus, password_focus = ("", "autofocus") if knows_name else ("autofocus", "")
    return {
        "title": text["sign_in"],
        "lead": text["sign_in_lead"],
        "name_label": text["user_name"],
        "name_focus": name_focus,
        "password": f'<label for="password">{text["password"]}</label><input id="password" '
        'name="password" type="password" autocomplete="current-password" '
        f"required {password_focus}>",
        "submit": text["sign_in"],
        "known_names": "",
    }


def _name_fields(text: dict[str, str]) -> dict[str, str]:
    names = map(escape, visits.names_to_pick(served_workspace()))
    buttons = "".join(f'<button name="name" value="{name}">{name}</button>' for name in names)
    known = f'<form method="post" class="names"><p>{text["known_names"]}</p>{buttons}</form>'
    return {
        "title": text["pick_name"],
        "lead": text["pick_name_lead"],
        "name_label": text["name"],
        "name_focus": "autofocus",
        "password": "",
        "submit": text["continue"],
        "known_names": known if buttons else "",
    }
