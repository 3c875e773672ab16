"""An RPdata directory: a list of candidate captions for each image. The images belong to a run."""

import pyarrow as pa

from rprec.core.dataset import Dataset
from rprec.core.ids import clean_prompts
from rprec.errors import InputError
from rprec.readers.formats.column import Column
from rprec.readers.formats.documents import Directory
from rprec.readers.formats.source import Source
from rprec.readers.layouts.caption_dataset import build_caption_dataset, make_gallery
from rprec.readers.layouts.layout import Layout
from rprec.utils.arrays import make_keys, to_string_array


def _read_rpdata(directory: Directory) -> Dataset:
    source = directory.source
    paths = sorted(source.path.glob("[!.]*.txt"), key=lambda path: (len(path.stem), path.stem))
    if not paths:
        raise source.make_error("an RPdata directory holds 0.png, 0.txt, 1.png and so on, and this has no .txt file.")
    candidate_lists = []
    for path in paths:
        file = Source(path, source.options)
        file.encoding = file.encoding or source.encoding
        candidate_lists.append([line for line in file.iter_lines() if line.strip()])
        if len(candidate_lists[-1]) < 2:
            raise file.make_error("it needs the true caption and at least one other, one on each line.")
    captions, rows = Column(
        candidate_lists, "caption", lambda row, cause: InputError(f"{paths[row]}: {cause}")
    ).flatten()
    ids, keys = to_string_array(path.stem for path in paths), make_keys(len(paths))
    tables = build_caption_dataset(source, make_gallery(ids, None), ids.take(rows), captions).tables
    true_captions = clean_prompts(to_string_array(candidates[0] for candidates in candidate_lists))
    queries = pa.table({"query_key": keys, "query": ids, "topic_key": keys, "text": true_captions, "image": ids})
    return Dataset("candidates", tables | {"queries": queries}, source.origin)


RPDATA = Layout("rpdata", (Directory,), lambda _: True, _read_rpdata)
