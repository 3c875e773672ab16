-- `rprec compare --slices` computes the intervals and the tests.
with shown (position, base, run, dataset, task, metric, base_protocol, protocol, kind, slice) as (values ($rows)),

scores as (
    select distinct concat_ws('@', run, step) as run, task, metric, protocol, kind, slice, value, n
    from all_slice_scores
    where run in ($runs) and metric in ($metrics)
)

select
    s.run, s.dataset, s.task, s.metric, s.kind, s.slice, r.n,
    b.value as base_value, r.value as run_value, r.value - b.value as delta
from shown as s
inner join scores as r using (run, task, metric, protocol, kind, slice)
inner join scores as b using (task, metric, kind, slice)
where b.run = s.base and b.protocol = s.base_protocol
order by s.position;
