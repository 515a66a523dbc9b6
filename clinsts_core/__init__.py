"""ClinSTS: clinical sentence similarity in English and Japanese.

These names are the public Python API. Everything else in the package may change.
"""

from clinsts_core.api import Scorer, fit, load, load_run
from clinsts_core.errors import ClinSTSError, InputError

__all__ = ["ClinSTSError", "InputError", "Scorer", "fit", "load", "load_run"]
