"""Running viewsphere and its peers on the same splits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from benchmarks import scoring
from benchmarks.data import Pictures
from benchmarks.peers import shallow
from benchmarks.scoring import Answers, Solver
from benchmarks.splits import ASIDE, Split
from benchmarks.suite import Row, Run, Target

Figure = Callable[[Answers], float]


def _viewsphere(training: Pictures, method: str) -> Solver:
    return partial(scoring.ask, scoring.train(training, method))


PEERS = {**shallow.PEERS, "paper": partial(_viewsphere, method="paper")}


@dataclass(frozen=True)
class Contest:
    """Everyone's answers to the same pictures."""

    ours: Answers
    peers: Mapping[str, Answers] = field(default_factory=dict)
    #: Our answers on data that was held aside. By default, those of `ours` that show such objects.
    aside: Answers | None = None

    def row(self, case: str, figure: Figure, unit: str, target: Target | None = None, note: str = "") -> Row:
        aside = self.aside or self.ours.of(ASIDE)
        peers = {name: figure(answers) for name, answers in self.peers.items()}
        return Row(
            case, figure(self.ours), unit, target, peers, figure(aside) if len(aside.objects) else None, note
        )


def compare_many(
    run: Run, trainings: Iterable[Pictures], tests: Mapping[str, Pictures]
) -> dict[str, Contest]:
    """A contest for each test set, pooled over models from each training set."""
    return _pooled(run, ((training, tests) for training in trainings))


def compare(run: Run, splits: Iterable[Split]) -> Contest:
    """One contest, pooled over splits."""
    return _pooled(run, ((training, {"": test}) for training, test in splits))[""]


def alone(run: Run) -> Run:
    return replace(run, peers=False)


def _pooled(run: Run, trials: Iterable[tuple[Pictures, Mapping[str, Pictures]]]) -> dict[str, Contest]:
    learners = {"ours": partial(_viewsphere, method=run.method)}
    learners |= {name: learn for name, learn in PEERS.items() if run.peers and name != run.method}
    found = defaultdict(lambda: defaultdict(list))
    for training, tests in trials:
        for name, learn in learners.items():
            solve = learn(training)
            for title, test in tests.items():
                found[title][name].append(solve(test))
    pooled = {title: {name: scoring.pool(parts) for name, parts in found[title].items()} for title in found}
    return {title: Contest(answers.pop("ours"), answers) for title, answers in pooled.items()}
