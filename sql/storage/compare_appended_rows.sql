-- One row per query of `batch`. `is_stored` is null for a new query, and says if its rows are part of an output.
with old_rows as (
    select a.query_key, bool_or(a.is_stored) as is_stored, sum(hash(a.text, a.rank, a.value)) as digest
    from rprec_tables.appended_rows as a
    semi join batch as b on a.query_key = b.query_key
    where a.append_id = $append_id
    group by a.query_key
),

new_rows as (
    select query_key, sum(hash(text, rank, value)) as digest
    from (select distinct * from batch) as distinct_rows
    group by query_key
)

select n.query_key, o.is_stored, coalesce(n.digest != o.digest, false) as is_different
from new_rows as n
left join old_rows as o on n.query_key = o.query_key
order by n.query_key;
