with shown (position, run, dataset, task, metric, protocol, kind, slice) as (values ($rows))

select shown.run, shown.dataset, shown.task, shown.metric, shown.kind, shown.slice, s.n, s.value
from shown
inner join all_slice_scores as s using (dataset, task, metric, protocol, kind, slice)
where s.run in ($runs) and s.metric in ($metrics) and shown.run = concat_ws('@', s.run, s.step)
order by shown.position;
