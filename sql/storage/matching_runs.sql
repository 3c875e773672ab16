-- The runs of these names: at one step, or at every step where it is null.
select run_id, name, step
from rprec_tables.runs
where name in (select unnest($names::varchar[])) and ($step::bigint is null or step = $step)
order by min(run_id) over (partition by name), step nulls first;
