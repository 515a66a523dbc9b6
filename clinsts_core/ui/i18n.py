"""The interface's text in English and Japanese, from assets/text/<area>.toml."""

from __future__ import annotations

import tomllib
from functools import cache
from typing import Literal

import streamlit as st

from clinsts_core.config import asset_path

InterfaceLanguage = Literal["en", "ja"]
LANGUAGE_NAMES: dict[InterfaceLanguage, str] = {"en": "English", "ja": "日本語"}
LANGUAGE_KEY = "language"


def language() -> InterfaceLanguage:
    return nearest_language(st.session_state.get(LANGUAGE_KEY))


def nearest_language(locale: str | None) -> InterfaceLanguage:
    return "ja" if locale and locale.lower().startswith("ja") else "en"


def t(key: str, /, **fields: object) -> str:
    """The text for "area.name" in this person's language."""
    area, name = key.split(".", 1)
    return texts(area)[name].format(**fields)


def texts(area: str) -> dict[str, str]:
    return texts_in(area, language())


@cache
def texts_in(area: str, code: InterfaceLanguage) -> dict[str, str]:
    tables = tomllib.loads(asset_path("text", f"{area}.toml").read_text(encoding="utf-8"))
    return {**tables["en"], **tables[code]}
