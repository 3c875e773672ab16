-- One row per nDCG metric and query: the DCG of its grades in the best order.
--   grades  (query_key, grade, items): how many items have each grade
--   metrics (position, cutoff)
with spans as (
    select
        query_key,
        grade,
        items,
        sum(items) over (partition by query_key order by grade desc)::bigint as last_rank
    from grades
),

ideal_ranks as (
    select
        m.position,
        s.query_key,
        s.grade,
        unnest(range(s.last_rank - s.items + 1, least(s.last_rank, m.cutoff) + 1)) as rank
    from spans as s
    cross join metrics as m
)

select position, query_key, rprec_tables.stable_sum(grade / log2(rank + 1)) as gain
from ideal_ranks
group by position, query_key;
