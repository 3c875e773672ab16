"""Whole commands on files that invite a wrong reading, against values from reference tools."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from rprec.cli import cli as program

CASES = sorted((Path(__file__).parents[3] / "shared" / "cases").glob("*/case.json"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.parent.name)
def test_a_case_gives_its_values_or_names_the_cause(path, monkeypatch):
    case = json.loads(path.read_text())
    monkeypatch.chdir(path.parent)
    arguments = [*case["arguments"], "--db", ":memory:", "--format", "json"]
    result = CliRunner().invoke(program, arguments, catch_exceptions=False)
    if result.exit_code:
        assert result.exit_code == 1
        assert any(word in result.stderr for word in case.get("or_error_naming", ())), result.stderr
    else:
        assert case["expected"] is not None
        values = {row["metric"]: row["value"] for row in json.loads(result.stdout)}
        assert {metric: values.get(metric) for metric in case["expected"]} == pytest.approx(case["expected"], abs=5e-5)
