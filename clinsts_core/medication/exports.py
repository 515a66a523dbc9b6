"""The graph as GraphML and as one HTML file that needs no network. Neither holds a sentence."""

from __future__ import annotations

import json
from dataclasses import replace
from html import escape
from string import Template

import networkx as nx

from clinsts_core.medication.drawing import atc_code, canvas_asset, canvas_script, drawing
from clinsts_core.medication.lexicon import Lexicon
from clinsts_core.medication.prescriptions import PrescriptionGraph
from clinsts_core.medication.rules import NOT_ADVICE, RULE_SETS


def graphml(graph: PrescriptionGraph, lexicon: Lexicon) -> str:
    exported: nx.Graph[str] = nx.Graph(rules=graph.rules, note=NOT_ADVICE)
    network = graph.graph.network
    for node in sorted(network):
        exported.add_node(node, atc=atc_code(node, lexicon))
    for first, second, edge in network.edges(data=True):
        exported.add_edge(first, second, weight=edge["weight"], pairs=len(edge["pairs"]))
    lines = ['<?xml version="1.0" encoding="utf-8"?>', *nx.generate_graphml(exported), ""]
    return "\n".join(lines)


def offline_page(name: str, graph: PrescriptionGraph, lexicon: Lexicon) -> str:
    data = {
        "rules": graph.rules,
        "drawings": {rules: drawing(replace(graph, rules=rules), lexicon) for rules in RULE_SETS},
        "scores": [
            [graph.rated[position].score for position in pairs]
            for *_, pairs in graph.graph.network.edges(data="pairs")
        ],
    }
    return Template(canvas_asset("offline.html")).substitute(
        name=escape(name),
        not_advice=escape(NOT_ADVICE),
        style=canvas_asset("style.css"),
        canvas=canvas_asset("canvas.html"),
        # An escaped "<" cannot end the script element, whatever a drug is called.
        data=json.dumps(data).replace("<", "\\u003c"),
        script=f"{canvas_script()}\n{canvas_asset('offline.js')}",
    )
