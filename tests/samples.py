"""Small invented data for tests."""

from clinsts_core.datasets.incoming import NewPair, NewRating

FINDINGS = ("cough", "fever", "nausea", "rash", "swelling", "fatigue", "dizziness")


def rated_pairs(count):
    """Scored pairs that share more words the higher their score, each rated by two."""
    pairs = []
    for number in range(count):
        score = number % 6
        first = [FINDINGS[(number + step) % 7] for step in range(5)]
        second = first[:score] + ["walks", "well", "at", "home", "daily"][score:]
        pairs.append(
            NewPair(
                f"Day {number}: {' '.join(first)}.",
                f"Day {number}, {' '.join(second)}.",
                score=score,
                split="test" if number % 5 == 4 else "train",
                ratings=[
                    NewRating("rater-a", score),
                    NewRating("rater-b", max(0, score - number % 2)),
                ],
            )
        )
    return pairs
