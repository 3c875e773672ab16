create or replace view main.runs as
select r.name as run, r.step, o.dataset, o.task, r.meta, o.source, o.details, r.created_at
from rprec_tables.runs as r
left join rprec_tables.named_outputs as o on r.run_id = o.run_id;

comment on view main.runs is 'One row per run, step and task, with its metadata and the file that it came from.';
