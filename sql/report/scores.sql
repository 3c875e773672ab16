-- `rprec table --ci` computes the intervals.
with shown (position, run, dataset, task, metric, protocol) as (values ($rows))

select shown.run, shown.dataset, shown.task, shown.metric, s.value, s.chance, s.n
from shown
inner join all_scores as s using (dataset, task, metric, protocol)
where shown.run = concat_ws('@', s.run, s.step)
order by shown.position;
