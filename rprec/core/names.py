"""The names that users give to runs, datasets and metrics."""

import re
from dataclasses import dataclass

from rprec.core import limits
from rprec.errors import InputError

# The metric that holds the verdicts of the harness that wrote a log.
REPORTED = "reported"


@dataclass(frozen=True)
class RunName:
    name: str
    step: int | None = None

    @classmethod
    def parse(cls, text: str, step: int | None = None) -> RunName:
        """`name` or `name@step`."""
        stepped = re.fullmatch(r"(.+)@([0-9]{1,18})", validate_name(text, "run"))
        if stepped and step is not None and step != int(stepped[2]):
            raise InputError(f'Run "{text}" is given step {step} as well. Give the step once.')
        return cls(stepped[1], int(stepped[2])) if stepped else cls(text, step)

    def __str__(self) -> str:
        return self.name if self.step is None else f"{self.name}@{self.step}"


def validate_name(name: str, subject: str) -> str:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"A {subject} needs a name of printable text, not {name!r:.80}.")
    if len(name) > limits.NAME_CHARACTERS:
        raise InputError(f"A {subject}'s name is over the limit of {limits.NAME_CHARACTERS} characters.")
    return name
