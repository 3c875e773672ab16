-- One row per run name, with the distinct metadata of its steps from the earliest on.
with versions as (
    select name, meta, min(run_id) as run_id, max(step) as last_step
    from rprec_tables.runs
    group by name, meta
),

scored_names as (
    select r.name
    from rprec_tables.runs as r
    inner join rprec_tables.outputs as o on r.run_id = o.run_id
)

select
    v.name,
    min(v.run_id) as first_run_id,
    list(v.meta order by v.last_step nulls first) as metas,
    v.name in (select s.name from scored_names as s) as has_outputs
from versions as v
group by v.name
order by first_run_id;
