"""Made-up sentences whose similarities cover every band."""

import math
import random
from collections import Counter

PARTS = [
    [
        "The patient",
        "Her husband",
        "This young man",
        "An elderly lady",
        "My colleague",
        "Our guest",
    ],
    ["reports", "denies", "was treated for", "worries about", "woke with", "never had"],
    ["sharp", "mild", "burning", "constant", "occasional", "unbearable", "vague"],
    ["knee pain", "chest tightness", "dizziness", "itching", "back stiffness", "nausea", "cough"],
    ["at night", "after meals", "since Monday", "while jogging", "during work", "on the stairs"],
]


def sentences(count, seed=0):
    generator = random.Random(seed)
    made = {}
    while len(made) < count:
        made[" ".join(generator.choice(part) for part in PARTS) + "."] = None
    return list(made)


def cosine(first, second, n=3):
    """Straight from the definition."""
    padded = ("\0" * (n - 1) + text + "\0" * (n - 1) for text in (first, second))
    one, other = (Counter(text[i : i + n] for i in range(len(text) - n + 1)) for text in padded)
    return (one & other).total() / math.sqrt(one.total() * other.total())
