-- The constants are those of pycocoevalcap.
create or replace macro main.bleu(s, n) as
pow(
    list_product(
        [
            (sum(s.matches_1) + 1e-15) / (sum(s.ngrams_1) + 1e-9),
            (sum(s.matches_2) + 1e-15) / (sum(s.ngrams_2) + 1e-9),
            (sum(s.matches_3) + 1e-15) / (sum(s.ngrams_3) + 1e-9),
            (sum(s.matches_4) + 1e-15) / (sum(s.ngrams_4) + 1e-9)
        ][1:n]
    ),
    1 / n
) * exp(least(0, 1 - (sum(s.reference_length) + 1e-9) / (sum(s.length) + 1e-15)));

-- noqa: disable=PRS
comment on macro main.bleu is 'An aggregate: the corpus BLEU-n of any rows of caption_statistics.';
