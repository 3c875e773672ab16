"""Rankings that contradict themselves, and the layouts of retrieval toolkits."""

import math

import pytest

from rprec.errors import InputError

DISTANCE_RUN = "q Q0 a 1 0.1 t\nq Q0 b 2 0.2 t\nr Q0 a 1 0.3 t\nr Q0 b 2 0.4 t\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (DISTANCE_RUN, "scores get better as the rank gets worse.*lower_is_better=True"),
        ("query,item,rank,score\nq,b,1,0.9\nq,a,0,0.5\n", "scores get better"),
        ("q\t7\t1\t0.1\nq\t8\t2\t0.2\n", "scores get better"),
        ([{"query": "q", "results": list("abcdefg"), "scores": list(range(7))}], "scores get better"),
        ("q Q0 a 1 2.5 t\nq Q0 page 2 2 1.5 t\nq Q0 b 3 0.5 t\n", "line 2: .* space in an id"),
        ("q Q0 page 1 1 2.5 t\nq Q0 page 2 2 1.5 t\n", "every line: .* space in an id"),
        ("q Q0 a 1 2.5 one\nr Q0 a 1 2.5 two\n", 'line 2: the run tag is "two".*"one"'),
        ("run,query,item,score\none,q,a,1\ntwo,q,b,2\n", 'line 3: the run tag is "two"'),
        ("q a -1\nq b -1\n", "may hold ranks or scores"),
        ("query,item,rank\nq,a,-1\n", "line 2: -1 is not a rank"),
        ("q a 3\nq b 2\nq c 1\n", "may hold ranks or scores"),
        ("q a 1\nq b 7\nq c 3\n", "may hold ranks or scores"),
        ("q 7 20 1\nq 8 10 2\n", "may hold ranks or scores"),
    ],
)
def test_contradictions_are_refused(read_rows, write, content, message):
    with pytest.raises(InputError, match=f"^run[:,] .*{message}"):
        read_rows(write("run", content))


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        (DISTANCE_RUN, {"lower_is_better": True}, [0.1, 0.2, 0.3, 0.4]),
        (DISTANCE_RUN, {"columns": {"rank": "4"}}, [1, 2, 1, 2]),
        (DISTANCE_RUN.replace("0.4", "0.0"), {}, [0.1, 0.2, 0.3, 0.0]),
        ("q a 3\nq b 2\n", {"columns": {"score": "3"}}, [3.0, 2.0]),
        ("q a 2\nq b 3\nq c 1\n", {}, [2, 3, 1]),
        ("q\t7\t1\t21.5\nq\t8\t2\t19.0\n", {}, [21.5, 19.0]),
        ('{"q": {"a": 1.5, "b": -Infinity}}', {}, [1.5, -math.inf]),
        ({"mteb_model_meta": {"model_name": "m"}, "default": {"test": {"q": {"a": 0.5}}}}, {}, [0.5]),
        (
            {"mteb_model_meta": {}, "en": {"dev": {"q": {"a": 0.5}}, "test": {"q": {"a": 1.5}}}},
            {"split": "test"},
            [1.5],
        ),
    ],
)
def test_what_orders_a_list(read_rows, write, content, settings, expected):
    values = [row[2] for row in read_rows(write("run", content), **settings)]
    assert list(map(repr, values)) == list(map(repr, expected))


def test_mteb_predictions_of_several_splits_need_a_choice(read_rows):
    with pytest.raises(InputError, match=r"en/dev, en/test\. Choose one"):
        read_rows({"mteb_model_meta": {}, "en": {"dev": {}, "test": {}}})
