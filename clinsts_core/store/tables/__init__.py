"""The tables, one module an area."""

import importlib
import pkgutil

from sqlalchemy import MetaData

from clinsts_core.store.tables.base import Base


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)
    return Base.metadata
