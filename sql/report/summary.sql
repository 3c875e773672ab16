-- A value enters its run's average as value / divisor. A run that lacks a benchmark has no average.
with shown (position, run, dataset, task, metric, protocol, divisor) as (values ($rows)),

scores as (
    select shown.*, s.value
    from shown
    inner join all_scores as s using (dataset, task, metric, protocol)
    where shown.run = concat_ws('@', s.run, s.step)
)

select
    run, dataset, task, metric, value,
    case
        when count(value / divisor) over same_run = $term_count then avg(value / divisor) over same_run
    end as average
from scores
window same_run as (partition by run)
order by position;
