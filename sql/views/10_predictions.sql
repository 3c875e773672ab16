create or replace view main.predictions as
select o.run, o.step, o.dataset, o.task, e.id as query, p.prediction
from rprec_tables.predictions as p
inner join rprec_tables.named_outputs as o on p.output_id = o.output_id
inner join rprec_tables.entries as e
    on o.dataset_id = e.dataset_id and o.query_space = e.space and p.query_key = e.key;

comment on view main.predictions is 'One row per caption, answer or cluster id, as the model gave it.';
