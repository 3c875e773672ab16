"""What a model produced, as the readers return it. Each variant has only the options that apply to it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args

import pyarrow as pa

from rprec.core.options import MatrixRows, Similarity, check_choice
from rprec.errors import InputError, format_option

# A row has a rank or a score. An empty position has no item, and an empty list has only its query.
RANKING_ROWS = pa.schema({"query": pa.string(), "item": pa.string(), "rank": pa.int32(), "score": pa.float64()})
# Keys of such a table's metadata. With WHOLE_LISTS, a query that occurs again starts a second list.
# With DISTANCES, the file called its scores distances. Spooled tables carry both, so they never change.
WHOLE_LISTS = b"whole lists"
DISTANCES = b"distances"

# A row without a query is matched by position. `prompt` is the text that the model was shown.
PREDICTION_ROWS = pa.schema({"query": pa.string(), "prediction": pa.string(), "prompt": pa.string()})

# What the rows of an array are, and the option that gives their ids.
ID_OPTIONS = {
    "images": "image_ids",
    "generated": "generated_ids",
    "texts": "text_ids",
    "queries": "query_ids",
    "items": "item_ids",
    "samples": "sample_ids",
}

# Hessel et al. (2021) put this before each caption.
CLIP_SCORE_PREFIX = "A photo depicts"

type PredictionKind = Literal["captions", "answers", "clusters"]


def make_ranking_rows(queries: Any, items: Any, ranks: Any = None, scores: Any = None) -> pa.Table:
    columns = [queries, items, ranks, scores]
    filled = [pa.nulls(len(queries), f.type) if c is None else c for c, f in zip(columns, RANKING_ROWS, strict=True)]
    return pa.table(filled, schema=RANKING_ROWS)


@dataclass(frozen=True)
class Shard:
    """Rows that can be read more than once, a table at a time, so that a large file is never held whole."""

    label: str
    read_tables: Callable[[], Iterator[pa.Table]]

    def __iter__(self) -> Iterator[pa.Table]:
        return self.read_tables()


@dataclass
class Matrix:
    """A 2-D array, usually memory-mapped, and the ids of its rows where the file had them."""

    label: str
    values: Any
    ids: list[str] | None = None
    # For a similarity matrix, the ids that its file had, by the keys of ID_OPTIONS.
    side_ids: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class _Output:
    """`source` is stored with the output. `description` says which layout and columns the reader used."""

    source: str
    description: str = ""
    task: str | None = None


@dataclass(frozen=True, kw_only=True)
class _Ranking(_Output):
    """`ids` names the rows of arrays, by the keys of ID_OPTIONS."""

    ids: dict[str, list[str]] = field(default_factory=dict)
    include_self: bool = False
    exclude_query_id: bool = False


@dataclass(frozen=True, kw_only=True)
class RankedLists(_Ranking):
    """Shards of RANKING_ROWS, or else `indices`, an array of gallery row numbers."""

    kind: ClassVar[str] = "rankings"
    shards: list[Shard] = field(default_factory=list)
    indices: Matrix | None = None
    lower_is_better: bool = False


@dataclass(frozen=True, kw_only=True)
class _ExactRanking(_Ranking):
    top_k: int = 10
    folds: int | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        for name, number in (("top_k", self.top_k), ("folds", 1 if self.folds is None else self.folds)):
            if not isinstance(number, int) or number < 1:
                raise InputError(f"{format_option(name)} must be an integer of at least 1, not {number!r}.")


@dataclass(frozen=True, kw_only=True)
class Embeddings(_ExactRanking):
    """`matrices` has the keys of ID_OPTIONS. `files` has the path and perceptual hash of each generated row."""

    kind: ClassVar[str] = "embeddings"
    matrices: dict[str, Matrix]
    similarity: Similarity = "cosine"
    encoder: str | None = None
    files: list[tuple[str, str]] = field(default_factory=list)
    # The cosine of each generated row with its prompt behind CLIP_SCORE_PREFIX, where rprec encoded that.
    prefixed_cosines: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("similarity", self.similarity, get_args(Similarity.__value__))


@dataclass(frozen=True, kw_only=True)
class SimilarityMatrix(_ExactRanking):
    kind: ClassVar[str] = "similarity"
    matrix: Matrix
    rows: MatrixRows | None = None
    lower_is_better: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("rows", self.rows, get_args(MatrixRows.__value__))


@dataclass(frozen=True, kw_only=True)
class Predictions(_Output):
    """Shards of PREDICTION_ROWS.

    Where the reader took a column that could also hold references (`column`) beside unknown ones that could
    hold the predictions (`alternative_columns`), predictions that only repeat the references are refused.
    """

    kind: PredictionKind
    shards: list[Shard]
    column: str | None = None
    alternative_columns: list[str] = field(default_factory=list)
    # What the file says about the run, which is stored with the output.
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class QueryScores(_Output):
    """Scores made elsewhere. `values` has a finite double column for each metric, and a row for each of `queries`."""

    kind: ClassVar[str] = "scores"
    label: str
    queries: list[str]
    values: pa.Table
    lower_is_better: bool = False


type ModelOutput = RankedLists | Embeddings | SimilarityMatrix | Predictions | QueryScores
