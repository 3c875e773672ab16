import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer


def tokenize_captions(rows):
    by_image = {}
    for row in rows:
        by_image.setdefault(row["image_id"], []).append(row)
    return PTBTokenizer().tokenize(dict(sorted(by_image.items())))


with redirect_stdout(sys.stderr):
    references = tokenize_captions(json.loads(Path("captions.json").read_text())["annotations"])
    results = tokenize_captions(json.loads(Path("results.json").read_text()))
    scores = {f"BLEU-{order}": value for order, value in enumerate(Bleu(4).compute_score(references, results)[0], 1)}
    scores["ROUGE-L"] = Rouge().compute_score(references, results)[0]
    scores["CIDEr"] = Cider().compute_score(references, results)[0]
print(json.dumps({f"caption/{name}": value for name, value in scores.items()}))
