"""METEOR 1.5, by the official jar that pycocoevalcap ships."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from rprec.errors import RprecError, import_extra
from rprec.metrics.captions.corpus import Corpus, Images

# The jar reads and writes numbers and text in the JVM's locale and encoding.
_JVM_OPTIONS = ["-Xmx2G", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
_JAR_OPTIONS = ["-", "-", "-stdio", "-l", "en", "-norm"]
_SEPARATOR = "|||"
_NUMBERS = re.compile(r"[-0-9.E\s]+")


def compute_meteor(corpus: Corpus, images: Images) -> tuple[NDArray[np.float64], float]:
    """Each image's score, and the score of the summed statistics."""
    # Tokens hold no line breaks, so each request is one line.
    texts = (" ".join(tokens).replace(_SEPARATOR, "") for tokens in corpus.to_tokens())
    with _run_jar() as jar:
        statistics = []
        for reference_count in images.reference_counts.tolist():
            candidate, *references = islice(texts, reference_count + 1)
            statistics += jar.request(["SCORE", *references, candidate], answers=1)
        *per_image, overall = map(float, jar.request(["EVAL", *statistics], answers=images.count + 1))
    return np.array(per_image), overall


class _Jar:
    def __init__(self, requests: IO[str], replies: IO[str]) -> None:
        self._requests = requests
        self._replies = replies

    def request(self, fields: list[str], answers: int) -> list[str]:
        """The jar reads a whole line before it answers, so taking turns cannot deadlock."""
        print(f" {_SEPARATOR} ".join(fields), file=self._requests, flush=True)
        lines = list(islice(filter(_is_answer, self._replies), answers))
        if len(lines) < answers:
            raise EOFError("it ended without an answer.")
        return [line.strip() for line in lines]


def _is_answer(line: str) -> bool:
    """The JVM's own warnings, which start with a bracket, also go to standard output."""
    if line.startswith("["):
        return False
    if not _NUMBERS.fullmatch(line):
        raise ValueError(line.strip())
    return True


@contextmanager
def _run_jar() -> Iterator[_Jar]:
    with tempfile.TemporaryFile() as log:
        process = _start_jvm(log)
        assert process.stdin
        assert process.stdout
        try:
            yield _Jar(process.stdin, process.stdout)
        except (OSError, EOFError, ValueError) as error:
            log.seek(0)
            output = log.read().decode(errors="replace")[-1000:]
            raise RprecError(f"Java failed while computing METEOR: {error}\n{output}".strip()) from error
        finally:
            process.kill()
            process.wait()
            process.stdout.close()
            with suppress(OSError):
                process.stdin.close()


def _start_jvm(log: IO[bytes]) -> subprocess.Popen[str]:
    jar = Path(next(iter(import_extra("pycocoevalcap", "meteor").__path__))) / "meteor" / "meteor-1.5.jar"
    java = shutil.which("java")
    if java is None:
        raise RprecError("METEOR needs Java, and there is no `java` on the PATH. Install a Java runtime.")
    try:
        return subprocess.Popen(
            [java, *_JVM_OPTIONS, "-jar", str(jar), *_JAR_OPTIONS],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise RprecError(f"METEOR needs Java, and {java} does not start: {error}") from error
