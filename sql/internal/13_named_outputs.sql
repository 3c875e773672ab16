-- One row per output, with the names of its run and dataset.
create or replace view rprec_tables.named_outputs as
select
    o.output_id,
    r.name as run,
    r.step,
    d.name as dataset,
    o.task,
    o.run_id,
    o.dataset_id,
    t.query_space,
    t.item_space,
    o.kind,
    o.source,
    o.conditions,
    o.details,
    o.created_at,
    -- Distances are stored negated.
    case when (o.details ->> 'lower_is_better') = 'true' then -1 else 1 end as score_sign
from rprec_tables.outputs as o
inner join rprec_tables.runs as r on o.run_id = r.run_id
inner join rprec_tables.datasets as d on o.dataset_id = d.dataset_id
inner join rprec_tables.tasks as t on o.dataset_id = t.dataset_id and o.task = t.task;
