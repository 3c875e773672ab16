"""Caption metrics as pure functions: BLEU, ROUGE-L, CIDEr and METEOR on PTB tokens."""

from rprec.metrics.captions.bleu import compute_bleu

# Lazy, so that resampling stored statistics does not wait for RapidFuzz.
lazy from rprec.metrics.captions.scoring import CaptionScores, score_captions
lazy from rprec.metrics.captions.standalone import bleu4
lazy from rprec.metrics.captions.tokenizer import tokenize

__all__ = ["CaptionScores", "bleu4", "compute_bleu", "score_captions", "tokenize"]
