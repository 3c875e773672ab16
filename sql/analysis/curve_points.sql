-- One row per curve and step. The runs that share a label are averaged, and std is null for a single run.
select
    l.label as run,
    p.step,
    p.dataset,
    p.task,
    p.metric,
    avg(p.value) as value,
    -- stddev_samp raises an error for NaN, which a diverged loss can be.
    stddev_samp(p.value) filter (where isfinite(p.value)) as std,
    count(p.value) as run_count,
    p.protocol
from points as p
inner join labels as l on p.run = l.run
group by l.label, p.step, p.dataset, p.task, p.metric, p.protocol;
