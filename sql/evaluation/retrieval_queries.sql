-- One row per query of a retrieval task. An open gallery may lack relevant items, and a closed one has them all.
with found as (
    select query_key, count(*) filter (where grade >= $min_grade) as found, rprec_tables.stable_sum(grade) as gain
    from rprec_tables.relevant_ranks
    where output_id = $output_id
    group by query_key
),

listed as (
    select query_key, length, gallery, r, fold
    from rprec_tables.lists
    where output_id = $output_id
)

select
    v.query_key,
    coalesce(l.r, v.r) as r,
    l.length is not null as has_output,
    l.length,
    l.gallery,
    l.fold,
    coalesce(f.found, 0) as found,
    coalesce(f.gain, 0) as gain,
    if($is_open_gallery, coalesce(f.found, 0), coalesce(l.r, v.r)) as present
from rprec_tables.r_values as v
left join listed as l on v.query_key = l.query_key
left join found as f on v.query_key = f.query_key
where v.dataset_id = $dataset_id and v.task = $task
order by v.query_key;
