"""The arithmetic from two prescriptions to their score, step by step, as HTML."""

from __future__ import annotations

from collections.abc import Sequence

from clinsts_core.medication.explanation import Explanation, Term
from clinsts_core.medication.graph import Route
from clinsts_core.medication.mention import Mention, number_text
from clinsts_core.medication.prescriptions import PrescriptionGraph
from clinsts_core.medication.rules import Rules
from clinsts_core.pairs import TextPair
from clinsts_core.ui.text import Mark, as_html, marked_html

# Each part's name, in the order of the palette.
_PARTS = {
    "agents": "drug",
    "strength": "strength",
    "dose": "dose",
    "per_day": "frequency",
    "route": "route",
    "as_needed": "as needed",
    "form": "form",
}
_TERMS = {
    "strength_amount": "Strength",
    "strength_unit": "its unit",
    "dose_amount": "Dose",
    "dose_unit": "its unit",
    "frequency": "Times a day",
}
_ROUTING: dict[Rules, str] = {
    "consistent": "the direct edge, else the least Σ 1/w",
    "paper": "the least Σ w",
}


def working_html(found: Explanation, graph: PrescriptionGraph, texts: TextPair | None) -> str:
    parts = [_scores(found)]
    if texts is not None and found.mentions is not None:
        parts.append(sentences_html(texts, found.mentions))
    if found.route is None:
        kept = " The pair keeps the base model's score." if found.base_score is not None else ""
        parts.append(
            f'<p class="mw-reason"><b>No path.</b> {as_html(found.reason or "")}{kept}</p>'
        )
    else:
        steps = "".join(_steps(found, found.route, graph))
        parts.append(f"<ol>{steps}</ol>")
    if found.trained_on:
        parts.append(
            "<small>This pair was trained on, so its own rating is in these edges.</small>"
        )
    if found.route is not None and texts is None:
        parts.append(
            "<small>Two whole prescriptions also differ in strength, dose and frequency. "
            "Choose Prescriptions to see how that shifts the score.</small>"
        )
    return f'<div class="mw">{"".join(parts)}</div>'


def _marks_of(mentions: Sequence[Mention]) -> list[Mark]:
    return [
        Mark(start, end, list(_PARTS).index(part), f"{_PARTS[part]}: {value}")
        for mention in mentions
        for part, start, end in mention.spans
        for value in [mention.describe()["agent" if part == "agents" else part.replace("_", " ")]]
    ]


def sentences_html(texts: Sequence[str], mentions: Sequence[Sequence[Mention]]) -> str:
    marks = [_marks_of(found) for found in mentions]
    lines = "".join(f"<p>{marked_html(*entry)}</p>" for entry in zip(texts, marks, strict=True))
    used = {mark.kind for found in marks for mark in found}
    key = "".join(
        marked_html(name, [Mark(0, len(name), kind)])
        for kind, name in enumerate(_PARTS.values())
        if kind in used
    )
    footer = f'<footer class="cs-key">{key}</footer>' if key else ""
    return f'<div class="cs-pair">{lines}{footer}</div>'


def _number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def _plus(value: float) -> str:
    return f"{'−' if value < 0 else '+'} {_number(abs(value))}"


def _scores(found: Explanation) -> str:
    scores = {
        "Graph": found.graph_score,
        "Base model": found.base_score,
        "Final score": found.final_score,
    }
    if found.route is not None and found.mentions is None:
        scores = {"Similarity of the two drugs, of 5": found.route.similarity}
    elif found.final_score is None:
        scores = {"Base model": found.base_score, "Graph": found.graph_score}
    tiles = "".join(
        f"<div><span>{name}</span><strong>{_number(score)}</strong></div>"
        for name, score in scores.items()
        if score is not None
    )
    return f'<div class="mw-scores">{tiles}</div>' if tiles else ""


def _step(title: str, aside: str, body: str) -> str:
    return f"<li><h4>{title}<small>{aside}</small></h4>{body}</li>"


def _steps(found: Explanation, route: Route, graph: PrescriptionGraph) -> list[str]:
    steps = [
        _path_step(route, graph),
        _step("Drug similarity", "as resistors in parallel", _similarity(route, graph.rules)),
    ]
    if found.shift is None or found.graph_score is None:
        return steps
    total = sum(term.delta * term.weight for term in found.terms)
    shift = (
        f"<p>tanh(λ·Δ + λ₀) = tanh({_number(total)} {_plus(graph.lambdas.bias)}) = "
        f"<b>{_number(found.shift)}</b></p>"
    )
    unclipped = route.similarity + found.shift
    clipping = "" if unclipped == found.graph_score else f"{_number(unclipped)}, held within 0–5: "
    score = (
        f"<p>w* + shift = {_number(route.similarity)} {_plus(found.shift)} = "
        f"{clipping}<b>{_number(found.graph_score)}</b></p>"
    )
    steps += [
        _step("Shift", "from how the directions differ", _terms(found.terms) + shift),
        _step("The graph's score", "", score),
    ]
    if found.base_score is not None:
        steps.append(
            _step(
                "Final score",
                "a learnt regression, not an average",
                f"<p>{_final(found, found.graph_score, found.base_score)}</p>",
            )
        )
    return steps


def _path_step(route: Route, graph: PrescriptionGraph) -> str:
    chain = f"<b>{as_html(route.path[0])}</b>"
    following = route.path[1:] or route.path
    for agent, weight, prior in zip(following, route.weights, route.priors, strict=True):
        style = ' class="mw-prior"' if prior else ""
        chain += f"<i{style}>{_number(weight)}</i><b>{as_html(agent)}</b>"
    body = f'<div class="mw-path">{chain}</div>'
    if any(route.priors):
        body += "<small>Dashed is a prior: the same ATC class, with no rating.</small>"
    if len(route.path) > 1:
        return _step("Path", _ROUTING[graph.rules], body)
    has_loop = graph.graph.network.has_edge(route.path[0], route.path[0])
    return _step("Path", "its own loop" if has_loop else "the mean of other drugs' loops", body)


def _similarity(route: Route, rules: Rules) -> str:
    result = f"w* = <b>{_number(route.similarity)}</b>"
    if len(route.weights) == 1:
        return f"<p>With one edge, {result}</p>"
    if route.similarity == 0:
        return f"<p>The path has an edge of weight 0, so {result}</p>"
    counted = [weight for weight in route.weights if weight > 0]
    skipped = f" The {rules} rules skip edges of weight 0." if 0 in route.weights else ""
    terms = " + ".join(f"1/{_number(weight)}" for weight in counted)
    return f"<p>1/w* = {terms} = {_number(1 / route.similarity, 3)}, so {result}{skipped}</p>"


def _terms(terms: Sequence[Term]) -> str:
    rows = "<tr><th></th><th>compared</th><th>Δ</th><th>λ</th><th>λ·Δ</th></tr>"
    for term in terms:
        first, second = (
            "not said" if value is None else value if isinstance(value, str) else number_text(value)
            for value in (term.first, term.second)
        )
        cells = (
            _TERMS[term.name],
            as_html(f"{first} · {second}"),
            _number(term.delta, 3),
            _number(term.weight),
            _number(term.delta * term.weight),
        )
        style = "" if term.delta else ' class="mw-nil"'
        rows += f"<tr{style}>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
    return f"<table>{rows}</table>"


def _final(found: Explanation, graph_score: float, base_score: float) -> str:
    if found.final_score is None:
        return "The run learnt λ and its SVR under the other rules, so it gives none for these."
    if found.final_score == base_score:
        return f"This run keeps the base score: <b>{_number(base_score)}</b>"
    return (
        f"SVR(graph {_number(graph_score)}, base model {_number(base_score)}) = "
        f"<b>{_number(found.final_score)}</b><br><small>It also corrects their bias, so it can lie "
        "outside both: a path of several edges scores low.</small>"
    )
