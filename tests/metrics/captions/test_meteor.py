import sys

import numpy as np
import pytest

from rprec.errors import MissingExtraError, RprecError

TOKENS = ["a dog is running on the grass", "", "two cats in a café"]
REFERENCE_TOKENS = [
    ["a dog runs on grass", "a puppy outside"],
    ["a bird"],
    ["two cats sleep in the café", ""],
]


@pytest.mark.usefixtures("java")
def test_locale_and_line_breaks_do_not_matter(score, monkeypatch):
    from pycocoevalcap.meteor.meteor import Meteor

    inputs = dict(enumerate(REFERENCE_TOKENS)), {image: [text] for image, text in enumerate(TOKENS)}
    overall, per_image = Meteor().compute_score(*inputs)

    monkeypatch.setenv("LC_ALL", "de_DE.ISO-8859-1")
    # This takes effect even where the system has no German locale.
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE -Dfile.encoding=ISO-8859-1")
    references = [["A dog runs\non grass.", "a puppy\r\noutside"], *REFERENCE_TOKENS[1:]]
    scores = score(TOKENS, references, ["METEOR"])
    assert scores.corpus["METEOR"] == pytest.approx(overall, abs=1e-9)
    np.testing.assert_allclose(scores.per_image["METEOR"], per_image, atol=1e-9)


@pytest.fixture
def fake_java(tmp_path, monkeypatch):
    """Empty the PATH, and give a function that puts a shell script on it as `java`."""
    pytest.importorskip("pycocoevalcap")
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(script):
        if sys.platform == "win32":
            pytest.skip("the stand-in for Java is a shell script")
        (tmp_path / "java").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "java").chmod(0o755)

    return install


@pytest.mark.usefixtures("fake_java")
def test_java_is_missing(score):
    with pytest.raises(RprecError, match="needs Java"):
        score(["a"], [["a"]], ["METEOR"])


@pytest.mark.parametrize(
    "script", ["echo out of memory >&2; exit 1", "read request; echo out of memory; read more; read more"]
)
def test_java_fails(score, fake_java, script):
    fake_java(script)
    with pytest.raises(RprecError, match="out of memory"):
        score(["a"], [["a"]], ["METEOR"])


def test_the_separator_is_never_sent(score, fake_java, tmp_path):
    fake_java(f'read -r request; echo "$request" > "{tmp_path}/request"; echo 1; read total; echo 0; echo 0')
    score(["<!a|||b>"], [["c ||| d"]], ["METEOR"])
    assert (tmp_path / "request").read_text().count("|||") == 2


def test_the_extra_is_missing(score, monkeypatch):
    monkeypatch.setitem(sys.modules, "pycocoevalcap", None)
    with pytest.raises(MissingExtraError, match="meteor"):
        score(["a"], [["a"]], ["METEOR"])
