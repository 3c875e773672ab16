-- The chance that a relevant item outranks K - 1 distractors drawn at random, averaged over the relevant items.
select
    $position as position,
    query_key,
    rprec_tables.stable_sum(rprec_tables.beats_pool(gallery - present, rank - hit_number, $k - 1)) / r as value
from hits
where relevant
group by query_key, r;
