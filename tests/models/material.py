"""Invented pairs whose score is the number of findings that the two sentences share."""

import os
import random
import subprocess
import sys
from dataclasses import asdict

import numpy as np

from clinsts_core.models.registry import build_model
from clinsts_core.models.settings import make_settings

FINDINGS = {
    "en": (
        "cough fever nausea rash swelling fatigue dizziness headache wheeze tremor pallor itch "
        "cramp thirst chills anxiety"
    ),
    "ja": "咳 発熱 嘔気 発疹 腫脹 倦怠 眩暈 頭痛 喘鳴 振戦 蒼白 掻痒 痙攣 口渇 悪寒 不安",
}


def labelled(count, language="en", seed=0):
    chance, pairs, scores = random.Random(seed), [], []
    frame, comma = ("Has {}.", ", ") if language == "en" else ("{}を認めた。", "、")
    for number in range(count):
        words, score = chance.sample(FINDINGS[language].split(), 10), number % 6
        other = chance.sample(words[:score] + words[5 + score :], 5)
        pairs.append((frame.format(comma.join(words[:5])), frame.format(comma.join(other))))
        scores.append(float(score))
    return pairs, scores


def quick_model(kind, encoder, base=None, **settings):
    quick = {"kind": kind, "encoder": encoder, "epochs": 3, "learning_rate": 3e-3}
    return build_model(make_settings(quick | settings), base)


def pearson(first, second):
    return np.corrcoef(first, second)[0, 1]


def assert_same(first, second):
    np.testing.assert_equal(asdict(first), asdict(second))


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
