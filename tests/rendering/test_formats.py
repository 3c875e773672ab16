import csv
import io
import json
import shutil
import subprocess
from dataclasses import dataclass, replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rprec
from rprec.rendering.display_table import DAGGER, Cell, DisplayTable, build_display_table
from rprec.utils.formula_guard import remove_formula_guard

SPECIAL_TEXTS = ["<script>alert(1)</script>", "=1+1", "[bold]x[/bold]", "100% of a_b & c", "a|b\nc\x1b[31m", "-5"]


@pytest.fixture(scope="module")
def result():
    return rprec.open(":memory:").sql("select unnest(?) as text, 1 / 3 as value", [SPECIAL_TEXTS])


def test_json_is_exact(result):
    assert json.loads(result.format("json")) == [{"text": text, "value": 1 / 3} for text in SPECIAL_TEXTS]


def test_csv_has_no_formula(result):
    rows = list(csv.DictReader(io.StringIO(result.format("csv"))))
    assert [row["text"] for row in rows] == [SPECIAL_TEXTS[0], "'=1+1", *SPECIAL_TEXTS[2:]]
    assert float(rows[0]["value"]) == 1 / 3


def test_the_terminal_shows_markup_and_control_characters_as_text(result):
    text = result.format("table")
    assert all(expected in text for expected in SPECIAL_TEXTS[:4])
    assert r"a|b\nc\x1b[31m" in text


def test_latex_markdown_and_html_escape(result):
    assert r"100\% of a\_b \& c & 0.3333 \\" in result.format("latex")
    assert "{[}bold{]}" in result.format("latex")
    assert r"| a\|b" in result.format("md")
    assert "<script" not in result.format("md") + result.format("latex") + result._repr_html_()


def test_every_type_of_column_prints():
    query = (
        "select 'nan'::double as a, null as a, 10::hugeint as h, 1.50 as d, date '2020-01-02' as day, [1, 2] as l, "
        "{'x': true} as s, map {'k': 1} as m, 'ab'::blob as b, interval 1 day as i, 'é'::enum('é') as e, '猫' as w"
    )
    result = rprec.open(":memory:").sql(query)
    [row] = json.loads(result.format("json"))
    assert [row[name] for name in ("a", "a_1", "h", "d", "day", "l", "m")] == [
        None,
        None,
        10,
        1.5,
        "2020-01-02",
        [1, 2],
        {"k": 1},
    ]
    for style in ("table", "csv", "md", "latex"):
        assert "2020-01-02" in result.format(style)


def test_results_convert(result):
    assert (
        result.to_pandas()["text"].tolist() == result.to_arrow()["text"].to_pylist() == result["text"] == SPECIAL_TEXTS
    )
    assert (len(result), result[-1]["text"], result.columns) == (6, "-5", ["text", "value"])
    assert "940 more rows" in repr(rprec.open(":memory:").sql("from range(1000)"))


@settings(max_examples=100)
@given(st.lists(st.text("'=+-@ \t\r\n1.a\",", max_size=4), min_size=1))
def test_the_formula_guard_is_invertible(texts):
    output = rprec.Result(pa.table({"text": texts})).format("csv")
    cells = [row["text"] for row in csv.DictReader(io.StringIO(output, newline=""))]
    assert not any(cell.lstrip().startswith(("=", "@", "+a", "-a")) for cell in cells)
    assert remove_formula_guard(pa.array(cells)).to_pylist() == texts


def test_a_csv_header_is_quoted_and_guarded_where_it_must_be():
    assert rprec.Result.of([{"run": 1, "n": 2}]).format("csv") == "run,n\n1,2\n"
    assert rprec.Result.of([{"=a,b": 1}]).format("csv") == '"\'=a,b"\n1\n'


def test_a_result_is_built_from_dataclasses():
    @dataclass
    class Row:
        run: str
        value: float | None
        internal: object

    result = rprec.Result.of([Row("a", 0.5, object()), Row("b", None, object())], exclude=["internal"])
    assert result.to_pylist() == [{"run": "a", "value": 0.5}, {"run": "b", "value": None}]


PAPER_TABLE = DisplayTable(
    ["run", "textvqa"],
    [
        [Cell("base"), Cell("9.5", is_number=True, deviation="0.2")],
        [Cell("猫"), Cell("61.2", is_number=True, is_best=True, mark=DAGGER, deviation="1.0")],
    ],
    footnotes=["† p < 0.05."],
    subheader=["", "VQA"],
)


def format_table(table, style, **options):
    return rprec.Result.of([], [table]).format(style, **options)


def test_best_and_significant_have_different_marks():
    assert format_table(PAPER_TABLE, "table").splitlines() == [
        "run      textvqa",
        "             VQA",
        "----  ------------------",
        "base   9.5 ± 0.2",
        "猫    61.2 ± 1.0† (best)",
        "† p < 0.05.",
    ]
    markdown = format_table(PAPER_TABLE, "md")
    assert "| run | textvqa (VQA) |" in markdown
    assert "| **61.2 ± 1.0**† |" in markdown
    latex = format_table(PAPER_TABLE, "latex")
    assert r"\textbf{61.2}\,$\pm$\,1.0\rlap{$^\dagger$}" in latex
    assert r"\multicolumn{2}{l}{\footnotesize Bold: the best value. $^\dagger$ p \textless{} 0.05.}" in latex


def test_text_wraps_to_the_terminal_and_numbers_stay_whole():
    table = build_display_table(["text", "value"], [["[b]word[/b] :cat: " * 5, 1234.5], ["short", 0.5]])
    lines = format_table(table, "table", max_width=50).splitlines()
    assert max(map(len, lines)) <= 50
    assert " ".join(lines).count("[b]word[/b]") == " ".join(lines).count(":cat:") == 5
    assert lines[2].endswith("1234.5000")
    assert len(lines[2]) == len(lines[-1])
    assert "1234.5000" in format_table(table, "table", max_width=5)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_latex_compiles_with_any_text(tmp_path):
    code_points = [*range(0x400), *range(0x1E00, 0x2300), 0x732B, 0xFF3C, 0xFF05, 0x1F600]
    texts = [*SPECIAL_TEXTS, r"\input{missing}", "*a", *map(chr, code_points)]
    table = replace(PAPER_TABLE, rows=PAPER_TABLE.rows + [[Cell(text), Cell("")] for text in texts], title="a\nb")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\tiny {format_table(table, 'latex')}\end{{document}}", "ascii"
    )
    process = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper.tex"], capture_output=True, input=b"")
    assert process.returncode == 0, process.stdout[-500:]
