"""The report, in a real browser."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rprec

SPECIAL_TEXT = "<script>window.ran = 1</script> =1+1 [bold] 100% a_b {{ 7 * 7 }}"
SPECIAL_RUN = "it's <b>$rows$"


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("RPREC_TEST_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH, and RPREC_TEST_CHROMIUM is not set")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def open_page(browser):
    """Opens a report. The test fails if a script raises an error or the page requests another file."""
    page, errors = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", errors.append)
    page.on(
        "request",
        lambda request: request.url.startswith("data:") or request.is_navigation_request() or errors.append(request),
    )

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(Path(path).resolve().as_uri())
        return page

    yield open_page
    page.context.close()
    assert not errors


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    """The store and the report of one run. At step 0 each of 12 captions finds its image, and at step 1 none does."""
    directory = tmp_path_factory.mktemp("checkpoints")
    (directory / "images").mkdir()
    for index in range(12):
        Image.new("RGB", (1600, 1200), (20 * index, 0, 0)).save(directory / f"images/{index}.jpg")
    captions = [{"image_id": i, "caption": SPECIAL_TEXT if i == 0 else f"picture number{i}x"} for i in range(12)]
    db = rprec.open(directory / "store.duckdb")
    db.add_dataset("photos", captions, image_dir=directory / "images")
    for step in range(2):
        run = db.run(SPECIAL_RUN, step)
        run.log_embeddings("photos", np.eye(12), np.roll(np.eye(12), step, axis=0) + np.linspace(0, 0.1, 12))
        run.log_scalars(loss=step)
    return db, db.report(output=directory / "report.html")


@pytest.fixture(scope="module")
def benchmarks(tmp_path_factory):
    """`new` captions better, answers the counting questions worse, lacks one answer, and alone covers `extra`."""
    directory = tmp_path_factory.mktemp("benchmarks")
    db = rprec.open(directory / "store.duckdb")
    sentences = [f"a {color} {animal} sits on the grass" for color in ("red", "tan", "gray") for animal in "abcdefghij"]
    db.add_dataset("photos", [{"image_id": i, "caption": text} for i, text in enumerate(sentences)])
    questions = ["how many dogs" if i < 30 else "what color" for i in range(90)]
    answers = ["two"] * 4 + ["a", "b", "c", "d", "e", "f"]
    records = [{"question_id": i, "question": text, "answers": answers} for i, text in enumerate(questions)]
    db.add_dataset("counts", records)
    db.add_dataset("extra", records[:20])
    old, new = db.run("old"), db.run("new")
    old.log_captions("photos", {i: text[: 8 + i] for i, text in enumerate(sentences)})
    new.log_captions("photos", {i: f"{text} today" for i, text in enumerate(sentences)})
    old.log_answers("counts", dict.fromkeys(range(90), "two"))
    new.log_answers("counts", {i: "nine" if i < 30 else "two" for i in range(89)}, missing="zero")
    new.log_answers("extra", {i: "two" if i % 2 else "nine" for i in range(20)})
    # A second protocol must not change what the report's queries return.
    db.score("old", "new", dataset="counts", subset=range(20, 50))
    return db, db.report("old", "new", output=directory / "report.html")


def read_table(page, section):
    """The rows of the section's tables, as texts by column name, without intervals and marks."""
    return page.locator(f"#{section} tbody tr").evaluate_all(
        "rows => rows.map(row => Object.fromEntries([...row.cells].map(c => [c.dataset.label, c.firstChild?.data])))"
    )


def run_query(db, page, section):
    return db.sql(page.locator(f"#{section} .sql code").text_content()).to_pylist()


def parse_rounded(text):
    return pytest.approx(float(text), abs=6e-5)


def test_sections_images_and_escaping(open_page, checkpoints):
    page = open_page(checkpoints[1])
    headings = ["Summary", "Verdict", "Warnings", "Scores", "Curves", "Slices", "Failures"]
    assert page.locator("h2").all_inner_texts() == headings
    assert page.locator(".lead").inner_text().startswith(f"{SPECIAL_RUN}@1 is worse than {SPECIAL_RUN}@0")
    assert SPECIAL_TEXT in page.locator(".asked p").all_inner_texts()
    assert page.evaluate("window.ran") is None
    assert page.locator(".card img").count() > 24
    assert checkpoints[1].read_text().count("data:image/jpeg") == 12
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")


def test_an_image_zooms(open_page, checkpoints):
    page = open_page(checkpoints[1])
    page.locator(".card img").first.click()
    image = page.locator("dialog img")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 1024
    assert image.bounding_box()["width"] >= 1024
    image.click()
    assert not image.is_visible()


def test_cards_are_filtered_by_task_and_word(open_page, checkpoints):
    page = open_page(checkpoints[1])
    cards = page.locator(".card:visible")
    assert cards.count() == 24
    page.select_option("#task", "t2i")
    assert cards.count() == 12
    page.fill("#words", "NUMBER7x")
    assert cards.locator(".asked p").all_inner_texts() == ["picture number7x"]


def test_the_dataset_filter_applies_to_every_section(open_page, benchmarks):
    page = open_page(benchmarks[1])
    assert page.locator(".highlight b").all_inner_texts() == ["counts", "photos caption", "extra"]
    page.select_option("#dataset", "counts")
    for selector in (".highlight", "#verdict tbody tr", "#scores h3", "#slices tbody tr", ".card"):
        texts = page.locator(f"{selector}:visible").all_inner_texts()
        assert texts
        assert all("counts" in text for text in texts)


def test_regressions_come_first_and_warnings_are_about_what_is_shown(open_page, benchmarks):
    page = open_page(benchmarks[1])
    assert [row["verdict"] for row in read_table(page, "verdict")][:2] == ["worse", "better"]
    regressions = [
        row["slice"] for row in benchmarks[0].compare("old", "new", slices=True) if row["verdict"] == "worse"
    ]
    assert "dogs" in regressions
    slices = [row["slice"].split(": ")[1] for row in read_table(page, "slices")]
    assert slices[: len(regressions) - 1] == list(filter(None, regressions))
    assert "cannot be compared" not in page.inner_text("body")


def test_a_card_has_the_majority_answer_and_the_answer_of_the_base(open_page, benchmarks):
    page = open_page(benchmarks[1])
    page.check("#regressions")
    page.select_option("#dataset", "counts")
    lines = page.locator(".card:visible .entries").first.inner_text().split("\n")
    assert lines == ["Expected", "two (4)", "a", "b", "... 4 more", "Got", "nine", "Base got", "two"]


def test_the_verdicts_are_visible_on_a_phone(open_page, benchmarks):
    page = open_page(benchmarks[1], width=420)
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    for element in page.locator(".lead, td[data-label=verdict], td[data-label=delta]").all():
        box = element.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 420


@pytest.mark.parametrize("fixture", ["checkpoints", "benchmarks"])
def test_every_query_returns_the_numbers_above_it(open_page, request, fixture):
    db, path = request.getfixturevalue(fixture)
    page = open_page(path)
    assert page.locator(".sql").count() == 5 + page.locator("#curves").count()

    cells = page.locator("#summary tbody tr").evaluate_all("rows => rows.map(r => [...r.cells].map(c => c.innerText))")
    summary = run_query(db, page, "summary")
    for run, *texts in cells:
        rows = [row for row in summary if row["run"] == run]
        values = [row["value"] for row in rows] + [rows[0]["average"]] * (rows[0]["average"] is not None)
        assert values == [parse_rounded(text.rstrip("†")) for text in texts if text != "n/a"]

    base, run = (row[0] for row in cells)
    for section in ("verdict", "slices"):
        expected = [
            (r["metric"], *(parse_rounded(r[name]) for name in (base, run, "delta"))) for r in read_table(page, section)
        ]
        rows = run_query(db, page, section)
        assert expected
        assert [(row["metric"], row["base_value"], row["run_value"], row["delta"]) for row in rows] == expected

    shown = [(row.pop("run"), row) for row in read_table(page, "scores")]
    expected = [(run, name, parse_rounded(text)) for run, row in shown if run != "chance" for name, text in row.items()]
    assert [(row["run"], row["metric"], row["value"]) for row in run_query(db, page, "scores")] == expected

    rows = run_query(db, page, "failures")
    expected = [re.findall(r"\d+\.\d\d", text) for text in page.locator(".card .score").all_inner_texts()]
    assert [
        [f"{row[name]:.2f}" for name in ("base_value", "value") if row[name] is not None] for row in rows
    ] == expected


def test_the_query_under_the_curves_returns_their_points(open_page, checkpoints):
    db, path = checkpoints
    rows = run_query(db, open_page(path), "curves")
    points = {(row["task"], row["metric"], row["step"]): row["value"] for row in rows}
    assert points == {(row["task"], row["metric"], row["step"]): row["value"] for row in db.curve(SPECIAL_RUN)}
    assert (points["t2i", "R@1", 0], points["t2i", "R@1", 1], points[None, "loss", 1]) == (1, 0, 1)


def test_one_run_has_its_weakest_slices(open_page, benchmarks):
    db = benchmarks[0]
    page = open_page(db.report("new", output="report.html", dataset="counts"))
    shown = read_table(page, "slices")
    assert {row["slice"] for row in shown if row["value"] == "0.0000"} >= {"word: dogs", "word: many"}
    assert [row["value"] for row in run_query(db, page, "slices")] == [parse_rounded(row["value"]) for row in shown]


def test_imported_scores_and_a_run_that_cannot_be_compared(db, open_page):
    db.run("a").log_scores("rated", {"error": {i: i for i in range(20)}}, lower_is_better=True)
    db.run("b").log_scores("rated", {"error": {i: i + 1 for i in range(20)}}, lower_is_better=True)
    db.run("c").log_scores("other", {"rating": {"x": 4, "y": 5}})
    page = open_page(db.report(output="report.html"))
    assert page.inner_text(".lead").startswith("b is worse than a on rated")
    assert '"a" and "c" cannot be compared' in page.inner_text("#summary")
    assert page.locator(".card .score").first.inner_text().startswith("error")


def test_a_card_has_the_options_and_the_extracted_answer(db, open_page):
    db.add_dataset("quiz", [{"question_id": 1, "question": "Which?", "options": ["cat", "dog"], "answer": "A"}])
    db.run("m").log_answers("quiz", {1: "I think the answer is (B)."})
    lines = open_page(db.report(output="report.html")).inner_text(".card .entries").split("\n")
    assert lines == [
        *("Options", "A. cat", "B. dog", "Expected", "A. cat"),
        *("Got", "I think the answer is (B).", "→ read as B. dog"),
    ]


def test_a_real_mistake_is_shown_with_its_photos(cli, open_page, real_data):
    directory = real_data / "coco_tiny"
    for texts in ("texts.npy", "texts_longest.npy"):
        cli("eval", directory / "captions.json", "--images", directory / "images.npy", "--texts", directory / texts)
    cli("report", "texts", "texts_longest", "--image-dir", directory / "images")
    page = open_page("report.html")
    assert page.locator(".lead").inner_text().startswith("texts_longest is worse than texts")
    assert "-0.6400 from 0.9000" in page.locator(".highlight").first.inner_text()
    # The relevant image, the run's top three and the base's top three.
    assert page.locator(".card").first.locator("img").count() == 7
