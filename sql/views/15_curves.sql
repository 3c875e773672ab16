create or replace view main.curves as
with points as (
    select *, count(distinct step) over (partition by run, dataset, task, protocol) as step_count
    from rprec_tables.current_scores
    where step is not null and is_primary_protocol
),

comparable_points as (
    select * from points
    qualify rank() over (partition by run, dataset, task order by step_count desc, protocol_rank asc) = 1
)

select
    run, dataset, task, metric, protocol, step, value,
    value - lag(value) over (partition by run, dataset, task, metric order by step) as change
from comparable_points
order by run, dataset, task, metric, step;

comment on view main.curves is
'One row per run, metric and step, under the protocol of most steps, with the change since the step before.';
