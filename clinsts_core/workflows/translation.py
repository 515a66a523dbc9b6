"""Translating a dataset with a local model. No text goes to a service."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.errors import InputError
from clinsts_core.progress import SILENT, Progress
from clinsts_core.store.database import Session
from clinsts_core.store.datasets import find_dataset, get_dataset
from clinsts_core.store.erasure import erased_since_read
from clinsts_core.store.pairs import pairs_of_dataset
from clinsts_core.store.tables.datasets import Dataset
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.datasets.adding import Destination, ImportReport, add_pairs
from clinsts_core.workflows.jobs import job_kind, queue_job

TRANSLATE_JOB = "translate"


@dataclass(frozen=True)
class TranslationRequest:
    dataset: str
    into: str
    # A Hugging Face id or a local folder.
    translator: str
    # For a model of several languages. Default: Japanese for English text, and the reverse.
    target: str | None = None


@requires(Role.RESEARCHER)
def queue_translation(context: Context, request: TranslationRequest) -> int:
    with context.workspace.read() as session:
        _checked_source(session, request)
    title = f"Translate {request.dataset} into {request.into}"
    return queue_job(context, TRANSLATE_JOB, title, asdict(request))


@job_kind(TRANSLATE_JOB)
def translation_job(
    context: Context, parameters: dict[str, Any], progress: Progress
) -> dict[str, Any]:
    report = translate_dataset(context, TranslationRequest(**parameters), progress)
    return {"added": report.added, "warnings": report.warnings}


@requires(Role.RESEARCHER)
def translate_dataset(
    context: Context, request: TranslationRequest, progress: Progress = SILENT
) -> ImportReport:
    """Repeating it translates only the pairs that the source has gained since."""
    with context.workspace.read() as session:
        source = _checked_source(session, request)
        earlier = find_dataset(session, request.into.strip())
        done = {pair.key for pair in pairs_of_dataset(session, earlier.id)} if earlier else set()
        pairs = [pair for pair in pairs_of_dataset(session, source.id) if pair.key not in done]
    if not pairs:
        return ImportReport(unchanged=len(done))
    from clinsts_core.models.translator import Translator

    progress.report(0.0, "Loading the translator")
    language = "ja" if source.language == "ja" else "en"
    translator = Translator(request.translator, language, request.target)
    sentences = list(dict.fromkeys(text for pair in pairs for text in pair.texts))
    translations = translator.translate(sentences, progress.part(0.0, 0.98))
    translated = dict(zip(sentences, translations.texts, strict=True))
    with context.workspace.read() as session:
        erased = erased_since_read(session, pairs)
    pairs = [pair for pair in pairs if pair.id not in erased]
    new = [NewPair(translated[p.sentence1], translated[p.sentence2], key=p.key) for p in pairs]
    usable = [pair for pair in new if all(pair.texts)]
    if not usable:
        raise InputError(
            f"'{request.translator}' gave no translation for any pair.",
            "Choose a model that was trained to translate this dataset's language.",
        )
    direction = "" if translator.target is None else f" into '{translator.target}'"
    destination = Destination(
        request.into,
        description=f"Machine-translated{direction}; its scores were given to the original text.",
        is_demo=source.is_demo,
        translation_of=source.name,
        translator=request.translator,
    )
    progress.report(0.98, "Saving")
    report = add_pairs(context, destination, usable, origin="translated")
    warnings = []
    if request.target is None and translator.target not in (None, "en", "ja"):
        warnings.append(f"This model has no Japanese, so it translated{direction}; --to chooses.")
    if source.language == "mixed":
        warnings.append("This dataset mixes languages, and all of it was taken for English.")
    if translations.cut:
        warnings.append(f"Sentences that were cut to the token limit: {translations.cut:,}.")
    if empty := len(new) - len(usable):
        warnings.append(f"Pairs left out because a translation was empty: {empty:,}.")
    # What the import says is missing includes what an earlier call had translated.
    return replace(report, warnings=warnings + ([] if done or empty else report.warnings))


def _checked_source(session: Session, request: TranslationRequest) -> Dataset:
    source = get_dataset(session, request.dataset)
    if not request.translator.strip():
        raise InputError("No translator was given.", "Give a Hugging Face id or a local folder.")
    earlier = find_dataset(session, checked_name(request.into, "dataset"))
    if earlier and (earlier.source_id, earlier.translator) != (source.id, request.translator):
        raise InputError(
            f"The dataset '{earlier.name}' exists, and is not this translation of '{source.name}'.",
            "Give the translation a new name.",
        )
    return source
