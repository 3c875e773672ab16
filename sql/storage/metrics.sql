-- The definitions that are in use: some output of the task has scores under the metric's name.
with used as (
    select o.task, m.metric
    from rprec_tables.scores as m
    inner join rprec_tables.scorings as s on m.scoring_id = s.scoring_id
    inner join rprec_tables.outputs as o on s.output_id = o.output_id
    union all
    select o.task, unnest((o.details -> 'imported_metrics')::varchar[])
    from rprec_tables.outputs as o
)

select m.*
from rprec_tables.metrics as m
semi join used as u on m.task = u.task and m.metric = u.metric;
