with shown (position, run, dataset, task, metric, protocol) as (values ($rows))

select s.run, s.dataset, s.task, s.metric, s.step, s.value
from all_scores as s
inner join shown using (run, dataset, task, metric, protocol)
where s.step is not null
union all
select run, null, null, name, step, value
from scalars
where run in ($runs) and step is not null
order by all;
