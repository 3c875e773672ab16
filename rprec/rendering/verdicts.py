"""The verdicts of a comparison as sentences."""

from collections import defaultdict
from collections.abc import Callable

from rprec.analysis.compare import ComparisonRow, Verdict
from rprec.rendering.numbers import NumberFormat

_MAX_NAMED_METRICS = 3


def format_verdicts(rows: list[ComparisonRow], percent: bool = False) -> list[str]:
    """One text for each run, with its regressions first."""
    by_pair = defaultdict(list)
    for row in rows:
        by_pair[row.base, row.run].append(row)
    return [" ".join(_describe_changes(r, percent) + describe_untested(r)) for r in by_pair.values()]


def describe_untested(rows: list[ComparisonRow]) -> list[str]:
    """Why some of one run's rows could not have shown a difference."""
    base, run = _get_subjects(rows[0])
    sentences = []
    if small := _filter_rows(rows, "cannot be significant"):
        sentences.append(
            f"On {_join_benchmarks(small)}, no outcome could be significant: "
            f"there are too few independent queries to tell {run} from {base}."
        )
    untested = _filter_rows(rows, "not tested")
    if single := [row for row in untested if row.context.group_key and min(row.base_run_count, row.run_count) < 2]:
        group = base if single[0].base_run_count < 2 else run
        sentences.append(
            f"On {_join_benchmarks(single)}, {run} cannot be tested against {base}: "
            f"{group} has one run, so its seed variance is unknown."
        )
    elif all(row.p is None for row in rows):
        metrics = ", ".join(dict.fromkeys(row.metric for row in rows))
        sentences.append(f"{run} cannot be tested against {base} on {_join_benchmarks(rows)} ({metrics}).")
    return sentences


def _describe_changes(rows: list[ComparisonRow], percent: bool) -> list[str]:
    def format_delta(row: ComparisonRow) -> str:
        return f"{row.metric} {NumberFormat(row.context.unit, percent).format(row.delta or 0, '+')}"

    def format_detectable(row: ComparisonRow) -> str:
        return f"{NumberFormat(row.context.unit, percent).format(row.detectable or 0)} in {row.metric}"

    base, run = _get_subjects(rows[0])
    worse, better = (_join_benchmarks(_filter_rows(rows, verdict), format_delta) for verdict in ("worse", "better"))
    if worse:
        return [f"{run} is worse than {base} on {worse}" + (f", but better on {better}." if better else ".")]
    if better:
        return [f"{run} is better than {base} on {better}."]
    unclear = _filter_rows(rows, "no clear difference")
    if not unclear:
        return []
    sentences = [f"{run} shows no clear difference from {base} on {_join_benchmarks(unclear)}."]
    if primary := [row for row in unclear if row.context.is_primary and row.detectable]:
        sizes = _join_words([f"{format_detectable(row)} on {row.context.benchmark}" for row in primary])
        sentences.append(f"With 80% power, a single test could have detected a difference of {sizes}.")
    return sentences


def _get_subjects(row: ComparisonRow) -> tuple[str, str]:
    """The base and the run. A group is named with its key, since a value such as 0.001 says little alone."""
    prefix = f"{row.context.group_key}=" if row.context.group_key else ""
    return prefix + row.base, prefix + row.run


def _filter_rows(rows: list[ComparisonRow], verdict: Verdict) -> list[ComparisonRow]:
    return [row for row in rows if row.verdict == verdict]


def _join_benchmarks(rows: list[ComparisonRow], format_row: Callable[[ComparisonRow], str] | None = None) -> str:
    """Such as "textvqa (VQA +0.0210) and coco t2i (Rprec +0.0130, and 5 more metrics)"."""
    by_benchmark = defaultdict(list)
    for row in rows:
        by_benchmark[row.context.benchmark].append(row)
    if format_row is None:
        return _join_words(list(by_benchmark))
    descriptions = []
    for name, members in by_benchmark.items():
        details = [format_row(row) for row in sorted(members, key=lambda row: not row.context.is_primary)]
        if len(details) > _MAX_NAMED_METRICS:
            details[1:] = [f"and {len(details) - 1} more metrics"]
        descriptions.append(f"{name} ({', '.join(details)})")
    return _join_words(descriptions)


def _join_words(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
