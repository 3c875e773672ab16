create or replace view main.metrics as
select distinct metric, lower_is_better
from rprec_tables.metrics;

comment on view main.metrics is 'One row per metric that has been scored or imported, with its direction.';
