"""Made-up pairs in four topics with no word in common. A score is the number of shared words."""

import random

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.workflows.datasets.adding import add_pairs
from clinsts_core.workflows.runs.training import TrainRequest, train_run

TOPICS = {
    "heart": "heart murmur valve pulse rhythm aorta ventricle apex gallop thrill bruit systole",
    "skin": "skin rash lesion papule scale itch blister crust plaque mole hive wart",
    "gut": "gut nausea bowel stool colon ulcer reflux bloat cramp bile liver spleen",
    "eye": "eye retina pupil lens cornea iris sclera macula lid tear squint glare",
}


def topic_pairs(per_topic=30, seed=0):
    """Ids start with the topic. Every third pair is a test pair."""
    generator, pairs = random.Random(seed), []
    for topic, vocabulary in TOPICS.items():
        for number in range(per_topic):
            score = generator.randrange(6)
            words = generator.sample(vocabulary.split()[1:], 10)
            first, second = words[:5], words[:score] + words[5 : 10 - score]
            generator.shuffle(second)
            sentences = (" ".join([topic, *own]) for own in (first, second))
            split = "test" if number % 3 == 0 else "train"
            pairs.append(NewPair(*sentences, f"{topic}-{number}", score, split=split))
    return pairs


def move_far(pair):
    pair.score = 5 if pair.score < 3 else 0


def train(context, name, dataset="topics", kind="lexical", **options):
    options = {"folds": 3, **options} if kind == "lexical" else options
    return train_run(context, TrainRequest(name, [dataset], kind, options=options))


def add_and_train(context, pairs, name="lex", dataset="topics", **options):
    add_pairs(context, dataset, pairs)
    return train(context, name, dataset, **options)
