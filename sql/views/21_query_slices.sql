create or replace view main.query_slices as
select d.name as dataset, t.task, e.id as query, s.kind, s.slice
from rprec_tables.slices as s
inner join rprec_tables.entries as e using (dataset_id, space, key)
inner join rprec_tables.tasks as t on s.dataset_id = t.dataset_id and s.space = t.query_space
inner join rprec_tables.datasets as d on s.dataset_id = d.dataset_id;

comment on view main.query_slices is
'One row per query and slice, such as its length, a word of it, its answer type, its category or a tag.';
