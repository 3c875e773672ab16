-- `rprec compare` computes the intervals, the tests, and the wins and losses.
with shown (position, base, run, dataset, task, metric, base_protocol, protocol) as (values ($rows)),

scores as (
    select distinct concat_ws('@', run, step) as run, task, metric, protocol, value
    from all_scores
)

select s.run, s.dataset, s.task, s.metric, b.value as base_value, r.value as run_value, r.value - b.value as delta
from shown as s
left join scores as b on (s.base, s.task, s.metric, s.base_protocol) = (b.run, b.task, b.metric, b.protocol)
left join scores as r on (s.run, s.task, s.metric, s.protocol) = (r.run, r.task, r.metric, r.protocol)
order by s.position;
