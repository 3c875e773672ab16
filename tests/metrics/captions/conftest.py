import shutil
import subprocess
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from rprec.metrics.captions import score_captions

DEFAULTS = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "ROUGE-L", "CIDEr")


@pytest.fixture(scope="session")
def score():
    """Score candidates against a list of references for each."""

    def run(candidates, references, metrics=DEFAULTS, **options):
        return score_captions(
            pa.array([text for group in references for text in group], pa.string()),
            np.repeat(np.arange(len(references)), [len(group) for group in references]),
            pa.array(candidates, pa.string()),
            metrics,
            **options,
        )

    return run


@pytest.fixture(scope="session")
def java():
    if shutil.which("java") is None:
        pytest.skip("Java is not installed")
    pytest.importorskip("pycocoevalcap")


@pytest.fixture(scope="session")
def java_tokenize(java):
    """The Stanford tokenizer with pycocoevalcap's options, each text on its own."""
    from pycocoevalcap.tokenizer import ptbtokenizer

    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    command = ["java", "-cp", jar, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]

    def run(texts):
        # A filler line keeps one text from affecting the next.
        lines = "".join(" ".join(text.splitlines()) + "\nx\n" for text in texts)
        output = subprocess.run(command, input=lines, capture_output=True, encoding="utf-8", check=True).stdout
        return [
            [token for token in line.split(" ") if token and token not in ptbtokenizer.PUNCTUATIONS]
            for line in output.split("\n")[:-1:2]
        ]

    return run
