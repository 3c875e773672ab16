-- One row per slice of one kind, with those of its queries that are scored. The largest comes first.
select s.kind, s.slice, list(s.key) as query_keys
from rprec_tables.slices as s
semi join scored_queries as q on s.key = q.query_key
where
    s.dataset_id = $dataset_id and s.space = $query_type
    -- Files spell `l2-category` with a hyphen or an underscore.
    and lower(replace(s.kind, '-', '_')) = lower(replace($kind, '-', '_'))
group by s.kind, s.slice
order by count(*) desc, s.slice asc;
