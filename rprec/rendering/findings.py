"""The findings of `doctor` as a table for people."""

import textwrap
from typing import get_args

from rprec.analysis.checks import Level
from rprec.analysis.doctor import Finding
from rprec.core.names import RunName
from rprec.errors import format_count
from rprec.rendering.display_table import DisplayTable, build_display_table

MESSAGE_WIDTH = 90


def build_findings_table(findings: list[Finding]) -> DisplayTable:
    """From errors down. Checks that passed are only counted."""
    levels = [finding["level"] for finding in findings]
    lines: list[list[str | None]] = []
    for finding in sorted(findings, key=lambda finding: get_args(Level.__value__).index(finding["level"])):
        if finding["level"] != "ok":
            run = finding["run"] and str(RunName(finding["run"], finding["step"]))
            first, *rest = textwrap.wrap(finding["message"], MESSAGE_WIDTH)
            lines.append([finding["level"], run, finding["dataset"], finding["task"], finding["check"], first])
            lines += [[*[None] * 5, text] for text in rest]
    problem_count = levels.count("error") + levels.count("warning")
    problems = format_count(problem_count, "problem") if problem_count else "Nothing suspicious"
    header = ["level", "run", "dataset", "task", "check", "message"] if lines else []
    return build_display_table(
        header, lines, legend=[f"{problems}; {format_count(levels.count('ok'), 'check')} passed."]
    )
