create or replace view main.datasets as
select name as dataset, kind, fingerprint, default_metric, source, created_at
from rprec_tables.datasets;

comment on view main.datasets is 'One row per dataset. The fingerprint ignores row order and file layout.';
