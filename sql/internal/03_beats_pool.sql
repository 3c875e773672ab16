-- The probability that a random sample of `sample_size` of `distractors` items has none of the `higher` that outrank
-- the target: C(distractors - higher, sample_size) / C(distractors, sample_size).
create or replace macro rprec_tables.beats_pool(distractors, higher, sample_size) as
case
    when distractors - higher < sample_size then 0
    else exp(
        (lgamma(distractors - higher + 1) - lgamma(distractors + 1))
        + (lgamma(distractors - sample_size + 1) - lgamma(distractors - higher - sample_size + 1))
    )
end;
