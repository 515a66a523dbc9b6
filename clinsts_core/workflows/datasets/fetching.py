"""Fetches a public dataset, and imports it already split."""

from __future__ import annotations

from clinsts_core.datasets.columns import open_pair_table, recognise_columns
from clinsts_core.datasets.parsing import parse_pairs
from clinsts_core.datasets.public import obtain, public_dataset
from clinsts_core.datasets.splitting import divide
from clinsts_core.datasets.tables import InputFile
from clinsts_core.pairs import Scale
from clinsts_core.store.datasets import find_dataset
from clinsts_core.workflows.context import Context, Role, checked_name, requires
from clinsts_core.workflows.datasets.adding import Destination, ImportReport, save_pairs


@requires(Role.RESEARCHER)
def fetch_dataset(
    context: Context, name: str, copy: InputFile | None = None, into: str | None = None
) -> ImportReport:
    """Downloads it unless a copy is given. Fetching again leaves the split as it is."""
    public = public_dataset(name)
    into = checked_name(name if into is None else into, "dataset")
    file = obtain(public, copy)
    table = open_pair_table(file)
    parsed = parse_pairs(table, recognise_columns(table), Scale())
    pairs = parsed.pairs
    with context.workspace.read() as session:
        is_new = find_dataset(session, into) is None
    if is_new:
        texts, scores = [pair.texts for pair in pairs], [pair.score for pair in pairs]
        for pair, is_test in zip(pairs, divide(texts, scores, [], Scale()).is_test, strict=True):
            pair.split = "test" if is_test else "train"
    destination = Destination(into, Scale(), f"{public.description} {public.terms}")
    return save_pairs(
        context, destination, pairs, file.name, ImportReport(rejected=parsed.rejected)
    )
