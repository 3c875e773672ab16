create or replace view main.r_values as
select d.name as dataset, v.task, e.id as query, e.text as query_text, v.r
from rprec_tables.r_values as v
inner join rprec_tables.datasets as d on v.dataset_id = d.dataset_id
inner join rprec_tables.tasks as t on v.dataset_id = t.dataset_id and v.task = t.task
inner join rprec_tables.entries as e
    on v.dataset_id = e.dataset_id and t.query_space = e.space and v.query_key = e.key;

comment on view main.r_values is 'One row per query of a retrieval task. r counts its distinct relevant items.';
