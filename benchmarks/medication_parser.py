"""The prescription parser's accuracy and speed.

Run: python -m benchmarks.medication_parser DATA [--speed]
"""

from __future__ import annotations

import argparse
import csv
import math
import time
from collections import Counter
from pathlib import Path

from clinsts_core.medication.mention import Dose, Mention, PerDay
from clinsts_core.medication.parser import parse

# Model-written and model-labelled. No rule or name may be changed to suit these.
UNSEEN = Path(__file__).with_name("unseen_prescriptions.tsv")
REPEATED = (
    "aspirin 81 mg daily, ",
    "1 tablet then ",
    "ロキソニン錠60mg 朝1錠 ",
    "1/",
    "(",
    "ア",
    "e\u0301",
)
SHORT, LONG = 10_000, 100_000


def summary(text: str) -> str:
    """Each mention as agents;strength;dose;per day;route;prn, or "-". Unknown agents have a ?."""
    return " & ".join(map(_summary, parse(text))) or "-"


def labelled(path: Path) -> list[tuple[str, str, str]]:
    """The group, text and right summary of each row."""
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(group, text.replace("\\n", "\n"), right) for group, text, right in rows]


def _summary(mention: Mention) -> str:
    strength, dose = mention.strength, mention.dose
    parts = (
        "+".join("?" * (agent in mention.unknown) + agent for agent in mention.agents),
        f"{strength.amount:g} {strength.unit or ''}" if strength else "",
        f"{_range(dose)} {dose.unit or ''}" if dose else "",
        _range(mention.per_day) if mention.per_day else "",
        mention.route or "",
        "prn" if mention.as_needed else "",
    )
    return ";".join(part.strip() for part in parts)


def _range(part: Dose | PerDay) -> str:
    return "-".join(dict.fromkeys(f"{round(bound, 3):g}" for bound in (part.low, part.high)))


def _is_right(row: dict[str, str]) -> bool:
    mentions = parse(row["text"])
    if len(mentions) != 1 or mentions[0].as_needed != (row["as_needed"] == "1"):
        return False
    found = mentions[0].per_day
    if found is None or not row["per_day"]:
        return found is None and not row["per_day"]
    bounds = [float(bound) for bound in row["per_day"].split("-")]
    return all(
        math.isclose(a, b, abs_tol=1e-5)
        for a, b in zip(found, (bounds[0], bounds[-1]), strict=True)
    )


def report_accuracy(data: Path) -> None:
    for path in sorted((data / "directions").glob("*.tsv")):
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        print(f"{path.name}: timing right in {sum(map(_is_right, rows))} of {len(rows)}")
    unseen = labelled(UNSEEN)
    right = Counter(group for group, text, expected in unseen if summary(text) == expected)
    for group, count in Counter(group for group, _, _ in unseen).items():
        print(f"unseen, {group}: every part right in {right[group]} of {count}")
    print(f"unseen, all: {right.total()} of {len(unseen)} ({right.total() / len(unseen):.1%})")


def _seconds(texts: list[str]) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        for text in texts:
            parse(text)
        times.append(time.perf_counter() - started)
    return min(times)


def report_speed() -> None:
    # The parser keeps no cache of texts, so a repeated one costs as much as a new one.
    texts = [text for _, text, _ in labelled(UNSEEN)] * 50
    print(f"{len(texts) / _seconds(texts):,.0f} prescriptions a second")
    for piece in REPEATED:
        short, long = (_seconds([piece * (size // len(piece))]) for size in (SHORT, LONG))
        print(f"{piece!r} repeated: {LONG // SHORT}× the text takes {long / short:.1f}× as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    report_accuracy(arguments.data)
    if arguments.speed:
        report_speed()


if __name__ == "__main__":
    main()
