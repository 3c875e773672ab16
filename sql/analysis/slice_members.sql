-- The queries that are, for each kind in `requested`, in one of its requested slices.
select s.key as query_key
from rprec_tables.slices as s
semi join requested as r on s.kind = r.kind and s.slice = r.slice
where s.dataset_id = $dataset_id and s.space = $space and list_contains($kinds, s.kind)
group by s.key
having count(distinct s.kind) = list_unique($kinds);
