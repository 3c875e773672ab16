-- Ordered by run, step, dataset and task. Runs and tasks are in the order in which they were added.
with names as (
    select name, min(run_id) as first_run_id
    from rprec_tables.runs
    group by name
)

select
    o.output_id, o.run_id, r.name, r.step, r.meta, o.dataset_id, o.task, t.query_space, t.item_space,
    o.kind, o.source, o.conditions, o.details, o.created_at
from rprec_tables.outputs as o
inner join rprec_tables.runs as r on o.run_id = r.run_id
inner join names as n on r.name = n.name
inner join rprec_tables.tasks as t on o.dataset_id = t.dataset_id and o.task = t.task
order by n.first_run_id asc, r.step asc nulls first, o.dataset_id asc, t.rowid asc;
