"""A user's own metric function: registration, versions, errors, and use without the function."""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

import rprec
from rprec.metrics import registry
from rprec.metrics.function_hash import hash_function

QUESTIONS = [{"question_id": f"q{n}", "answer": "x" * 5} for n in range(30)]
MODULE = """
PENALTY = {penalty}
def measure(text): return len(text)
def length_error(prediction, references): return PENALTY * abs(measure(prediction) - measure(references[0]))
length_error.lower_is_better = True
"""


def compute_length_error(prediction, references):
    return abs(len(prediction) - len(references[0]))


@pytest.fixture
def store(db):
    """The length error is 0, 1, 2, 0, ... in the run "far", and 0 in "near" but for 1 on q7."""
    db.add_dataset("d", QUESTIONS)
    db.run("far").log_answers("d", ["x" * (5 + n % 3) for n in range(30)])
    db.run("near").log_answers("d", ["y" * (5 + (n == 7)) for n in range(30)])
    return db


def test_a_lower_is_better_metric_is_ranked_compared_and_listed(store):
    rprec.register_metric("length", compute_length_error, lower_is_better=True)
    table = {row["run"]: (row["value"], row["best"]) for row in store.table(metrics="length")}
    assert table == {"far": (1, False), "near": (pytest.approx(1 / 30), True)}
    [row] = store.compare("far", "near", metrics="length")
    assert (row["verdict"], row["wins"], row["losses"], row["ties"]) == ("better", 19, 0, 11)
    assert store.compare("near", "far", metrics="length")["verdict"] == ["worse"]
    assert store.failures("near", metrics="length", n=1)["query"] == ["q7"]
    assert store.failures("far", vs="near", metrics="length", n=3)["delta"] == [2, 2, 2]
    assert store.sql("select run from leaderboard where metric = 'length' order by place")["run"] == ["near", "far"]
    assert store.sql("select lower_is_better from metrics where metric = 'length'")["lower_is_better"] == [True]


def test_captions_are_given_with_their_references(db):
    rprec.register_metric("matches", lambda caption, references: references.count(caption))
    db.add_dataset("d", [{"image_id": n // 2, "caption": text} for n, text in enumerate(["a b", "a b", "c", "d"])])
    assert db.run("m").log_captions("d", {0: "a b", 1: "d"}, metrics="matches") == {"caption/matches": 1.5}


def test_scores_are_computed_once_for_each_version(store):
    calls = []

    def judge(prediction, references):
        calls.append(prediction)
        return 1

    for version, expected_count in (("1", 30), (None, 30), ("2", 60)):
        if version:
            rprec.register_metric("judge", judge, version=version)
        store.score("far", metrics="judge")
        assert len(calls) == expected_count


def test_an_edited_function_is_never_served_stale(store):
    rprec.register_metric("judge", lambda prediction, references: 1)
    assert store.score(metrics="judge")["value"] == [1, 1]
    rprec.register_metric("judge", lambda prediction, references: 2)
    assert store.score("far", metrics="judge")["value"] == [2]
    for view in ("leaderboard", "query_scores"):
        rows = store.sql(f"select distinct run, value from {view} where metric = 'judge'")
        assert rows.to_pylist() == [{"run": "far", "value": 2}]
    assert store.score(metrics="judge")["value"] == [2, 2]


def test_a_module_on_the_command_line_and_its_scores_without_it(store, cli):
    def score(*arguments):
        command = [sys.executable, "-B", "-m", "rprec", "score", "far", "--format", "csv", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    for penalty in (1, 3):
        Path("mine.py").write_text(MODULE.format(penalty=penalty))
        assert f'"length_error",{penalty},30' in score("-m", "mine:length_error")
    Path("mine.py").write_text("raise SystemExit('a store must import nothing')")
    values = {row["run"]: row["value"] for row in cli.rows("table", "-m", "length_error")}
    assert values == {"far": 3, "near": None}
    assert cli.rows("failures", "far", "-m", "length_error", "-n", 1)[0]["value"] == 6


@pytest.mark.parametrize("result", [lambda: 1 / 0, lambda: "1", lambda: None, lambda: float("nan")])
def test_a_failure_names_the_query_and_stores_nothing(store, contents, result):
    rprec.register_metric("judge", lambda prediction, references: result() if prediction == "bad" else 1)
    before = contents()
    with pytest.raises(rprec.InputError, match=r'"judge" failed on query q4, whose prediction is \'bad\''):
        store.run("new").log_answers("d", ["bad" if n == 4 else "" for n in range(30)], metrics=["EM", "judge"])
    assert contents() == before


def test_a_missing_answer_is_not_the_best_value(store):
    rprec.register_metric("length", compute_length_error, lower_is_better=True)
    with pytest.warns(rprec.RprecWarning, match="cannot score 0"):
        assert store.run("new").log_answers("d", {"q0": "x"}, metrics="length", missing="zero") == {}


def test_names_that_are_taken_or_unknown(store, cli):
    with pytest.raises(rprec.InputError, match="built-in metric CIDEr"):
        rprec.register_metric("cider", compute_length_error)
    assert registry.find_metric("CIDEr").version is None
    assert "No module named 'absent'" in cli.error("score", "-m", "absent:function")


def define(source):
    namespace = {"__name__": "user_module", "cache": cache, "partial": partial}
    exec(source, namespace)
    return namespace["f"]


@pytest.mark.parametrize(
    "template",
    [
        "def f(p, r): return {}",
        "def f(p, r, limit={}): return limit",
        "LIMIT = {}\ndef f(p, r): return [LIMIT for _ in r]",
        "WEIGHTS = dict(a=[{}])\ndef f(p, r): return WEIGHTS[p]",
        "@cache\ndef helper(): return {}\ndef f(p, r): return helper()",
        "def make(limit):\n def f(p, r): return limit\n return f\nf = make({})",
        "f = partial(lambda p, r, limit: limit, limit={})",
        "class Judge:\n def __init__(self): self.limit = {}\n def __call__(self, p, r): return self.limit\nf = Judge()",
        "class Judge:\n def helper(self): return {}\n def rate(self, p, r): return self.helper()\nf = Judge().rate",
    ],
)
def test_the_hash_follows_what_a_function_depends_on(template):
    first, moved, edited = (
        define(s) for s in (template.format(1), "# note\n" + template.format(1), template.format(2))
    )
    assert hash_function(first, True) == hash_function(moved, True) != hash_function(edited, True)
