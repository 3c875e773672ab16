-- One row per slice that can be tested: it has enough of the scored queries, but not all of them.
with sized as (
    select s.kind, s.slice, list(s.key) as query_keys, count(*) as query_count
    from rprec_tables.slices as s
    semi join scored_queries as q on s.key = q.query_key
    where s.dataset_id = $dataset_id and s.space = $query_type
    group by s.kind, s.slice
)

select kind, slice, query_keys
from sized
where query_count >= if(kind = 'word', $min_word_queries, 2) and query_count < (select count(*) from scored_queries)
qualify row_number() over (partition by kind order by query_count desc, slice asc) <= $max_slices
order by kind = 'word', kind, slice;
