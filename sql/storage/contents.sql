-- One row per output, per incomplete output, and per step of a run that has neither.
with entries as (
    select o.run_id, o.dataset_id, o.task, o.source, null as status
    from rprec_tables.outputs as o
    union all
    select
        a.run_id, a.dataset_id, a.task, a.source,
        format('incomplete: {:,} of {:,} queries', a.covered_count, a.required_count)
    from rprec_tables.appended_outputs as a
    where a.covered_count < a.required_count
)

select
    'run' as type,
    concat_ws('@', r.name, r.step) as name,
    r.name as run,
    r.step,
    d.name as dataset,
    e.task,
    e.source,
    r.meta::varchar as meta,
    e.status
from rprec_tables.runs as r
left join entries as e on r.run_id = e.run_id
left join rprec_tables.datasets as d on e.dataset_id = d.dataset_id
left join rprec_tables.tasks as t on e.dataset_id = t.dataset_id and e.task = t.task
qualify e.run_id is not null or count(e.run_id) over (partition by r.name) = 0
order by
    e.run_id is null asc,
    min(r.run_id) over (partition by r.name) asc,
    r.step asc nulls first,
    e.dataset_id asc,
    t.rowid asc,
    e.status asc nulls first;
