"""Builds studies and plays their raters."""

from sqlalchemy import select

from clinsts_core.datasets.incoming import NewPair
from clinsts_core.pairs import Scale
from clinsts_core.store.tables.datasets import Pair
from clinsts_core.store.tables.people import Rater
from clinsts_core.store.tables.rating import Assignment, Rating
from clinsts_core.workflows.context import Actor, Context, Role
from clinsts_core.workflows.datasets.adding import Destination, add_pairs
from clinsts_core.workflows.rating import desk, studies
from clinsts_core.workflows.rating.answers import Answer, save_answer

STUDY = "study"


def add_numbered_pairs(context, numbers, dataset="notes", scale=Scale(), **fields):  # noqa: B008
    """Each field is a function of the pair's number, which is also its key."""
    pairs = [
        NewPair(
            f"Finding {number} is present.",
            f"Finding {number} is absent.",
            key=str(number),
            **{name: field(number) for name, field in fields.items()},
        )
        for number in numbers
    ]
    add_pairs(context, Destination(dataset, scale=scale), pairs)


def start_study(context, pairs, raters="ab", **plan):
    add_numbered_pairs(context, range(pairs))
    names = [f"rater-{letter}" for letter in raters]
    studies.create_study(context, STUDY, "notes", names, studies.StudyPlan(**plan))
    return [Player(context.workspace, name) for name in names]


def number_in(sentence):
    return int(sentence.split()[1])


def number_of(task):
    return number_in(task.sentences[0])


class Player:
    def __init__(self, workspace, name, study=STUDY, role=Role.RATER):
        self.name = name
        self.study = study
        self.context = Context(workspace, Actor(name, role))

    def tasks(self):
        return desk.next_pairs(self.context, self.study)

    def answer(self, task, score, **details):
        return save_answer(self.context, self.study, Answer(task.token, score, **details))

    def rate(self, count=10**9, score=3):
        """Rates up to `count` pairs, and returns their numbers."""
        numbers = []
        while len(numbers) < count and (tasks := self.tasks()):
            numbers.append(number_of(tasks[0]))
            self.answer(tasks[0], score(numbers[-1]) if callable(score) else score)
        return numbers


def rate_in_turns(players, at_a_time=1):
    while sum(len(player.rate(at_a_time)) for player in players):
        pass


def stored_ratings(workspace):
    """Every revision, oldest first."""
    with workspace.read() as session:
        return session.execute(
            select(Pair.key, Rater.name.label("rater"), *Rating.__table__.columns)
            .add_columns(Assignment.purpose, Assignment.drawn, Assignment.swapped, Assignment.token)
            .join(Assignment, Assignment.id == Rating.assignment_id)
            .join(Pair, Pair.id == Assignment.pair_id)
            .join(Rater, Rater.id == Assignment.rater_id)
            .order_by(Rating.id)
        ).all()


def raters_by_pair(workspace):
    raters = {}
    for row in stored_ratings(workspace):
        if row.purpose == "study" and row.score is not None:
            raters.setdefault(int(row.key), []).append(row.rater)
    return raters


def stored_pair(workspace, number):
    with workspace.read() as session:
        return session.scalars(select(Pair).where(Pair.key == str(number))).one()
