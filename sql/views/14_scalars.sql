create or replace view main.scalars as
select r.name as run, r.step, s.name, s.value
from rprec_tables.scalars as s
inner join rprec_tables.runs as r using (run_id);

comment on view main.scalars is 'One row per value logged with log_scalars, such as the loss.';
