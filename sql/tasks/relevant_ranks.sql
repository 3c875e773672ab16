-- The rank of each relevant item. Only rows that score between a query's first and last relevant
-- item are sorted: those above are counted, and those below cannot move a rank.
insert into rprec_tables.relevant_ranks
with spans as (
    select query_key, min(score) as lowest, max(score) as highest
    from found
    where rank is null
    group by query_key
),

reaching as materialized (
    select k.query_key, k.item, k.score, k.tie, k.score > s.highest as is_above
    from rprec_tables.rankings as k
    inner join spans as s on k.query_key = s.query_key and k.score >= s.lowest
    where k.output_id = $output_id
),

above as (
    select query_key, count(*) filter (where is_above) as items
    from reaching
    group by query_key
),

placed as (
    select query_key, item, row_number() over (partition by query_key order by score desc, tie asc, item desc) as place
    from reaching
    where not is_above
)

select $output_id, f.query_key, min(a.items + p.place), f.grade, f.score
from placed as p
inner join found as f on p.query_key = f.query_key and p.item = f.item
inner join above as a on p.query_key = a.query_key
group by f.query_key, f.item, f.grade, f.score
union all
select $output_id, query_key, rank, grade, score
from found
where rank is not null;
