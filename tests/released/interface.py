"""What programs and stored workspaces rely on, as this code has it.

Record a new release with: python -m tests.released.interface tests/released/VERSION
"""

import inspect
import io
import json
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from pathlib import Path

import clinsts_core
from clinsts_core.cli.main import main
from clinsts_core.models.tiny import build_tiny_encoder
from clinsts_core.workflows.backup import back_up
from clinsts_core.workflows.context import open_context
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.rating.adjudication import settle
from tests.commands import flags_by_command
from tests.rating.team import start_study, stored_pair
from tests.samples import rated_pairs

PASSWORD = "a password for tests"
PAIR = ("Day 3: cough fever rash.", "Day 3, cough and fever at home.")
RUNS = ("lex", "tuned")
COMMANDS = (
    "datasets",
    "runs",
    "users list",
    "agreement --dataset ward",
    "export --dataset ward --output {folder}/pairs.csv",
    "import {folder}/pairs.csv --dataset copy",
    "split --dataset copy",
    "train --dataset copy --name again --folds 2",
    "evaluate lex",
    "score lex {folder}/pairs.csv --output {folder}/scored.csv",
    "score lex --pair cough fever",
    "compare lex tuned",
    "clusters lex --k 2 --projection pca --embedding lexical",
    "suspects lex",
    "matrix --train ward --test ward --model lexical --folds 2",
    "mine {folder}/note.txt --dataset mined --pairs 2",
    "meds parse ibuprofen　200mg　1-2　tablets　po　q6h　prn",
    "meds path calcium prednisone --dataset ward",
    "backup {folder}/backup.zip",
)
NOTE = (
    "She has had a dry cough for three weeks. The cough is worse at night and on exertion. "
    "There is no fever and no loss of weight. Her chest is clear on both sides today."
)


def clinsts(workspace, *arguments):
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        main([*map(str, arguments), "--json", "--workspace", str(workspace)])
    return json.loads(printed.getvalue())


def keys_in(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            if key == "reason" and "value" in value:
                continue
            yield f"{path}.{key}"
            # Which keys an estimate has depends on the data.
            if not (isinstance(inner, dict) and "value" in inner):
                yield from keys_in(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_in(inner, f"{path}[]")


def interface(workspace, folder):
    """One line for each flag, JSON key and Python parameter. It changes the workspace."""
    lines = {f"{name} {flag}" for name, flags in flags_by_command().items() for flag in flags}
    (folder / "note.txt").write_text(NOTE)
    for command in COMMANDS:
        words = [word.format(folder=folder) for word in command.split(" ")]
        name = " ".join(words[:2] if words[0] in ("users", "meds") else words[:1])
        lines.update(f"{name} JSON {key}" for key in keys_in(clinsts(workspace, *words)))
    public = {name: getattr(clinsts_core, name) for name in clinsts_core.__all__}
    public |= {f"Scorer.{k}": v for k, v in vars(clinsts_core.Scorer).items() if k[0] != "_"}
    for name, member in public.items():
        parameters = inspect.signature(member).parameters if inspect.isfunction(member) else ()
        lines.add(f"Python {name}")
        lines.update(f"Python {name} {place} {each}" for place, each in enumerate(parameters))
    return lines


def contents(workspace, folder):
    """What a user would look for in the workspace."""
    exports = {}
    for dataset in ("ward", "notes"):
        for flags in ((), ("--ratings",)):
            file = folder / "export.jsonl"
            clinsts(workspace, "export", "--dataset", dataset, "--output", file, *flags)
            rows = file.read_text(encoding="utf-8").splitlines()
            exports[" ".join([dataset, *flags])] = list(map(json.loads, rows))
    scores = {run: clinsts(workspace, "score", run, "--pair", *PAIR)["prediction"] for run in RUNS}
    return {"exports": exports, "scores": scores}


def record(release):
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        folder, context = Path(scratch), open_context(Path(scratch, "workspace"))
        workspace, pairs = context.workspace.folder, rated_pairs(45)
        add_pairs(context, "ward", pairs)
        first, second = start_study(context, 8, overlap_share=1.0)
        first.answer(first.tasks()[0], None, comment="Unclear: 10³ or 103?")
        first.rate(4, score=1)
        settle(context, stored_pair(context.workspace, second.rate(4, score=4)[0]).id, 2)
        sys.stdin = io.StringIO(f"{PASSWORD}\n")
        clinsts(workspace, "users", "add", "lead")
        encoder = build_tiny_encoder(folder / "tiny", [t for pair in pairs for t in pair.texts])
        train = ("train", "--dataset", "ward", "--name")
        clinsts(workspace, *train, "lex")
        clinsts(workspace, *train, "tuned", "--model=cross-encoder", "--encoder", encoder)
        back_up(context, release / "workspace.zip")
        expected = json.dumps(contents(workspace, folder), ensure_ascii=False)
        (release / "contents.json").write_text(f"{expected}\n", encoding="utf-8")
        lines = sorted(interface(workspace, folder))
        (release / "interface.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
