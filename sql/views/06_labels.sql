create or replace view main.labels as
select d.name as dataset, q.query as sample, q.text as label
from rprec_tables.queries as q
inner join rprec_tables.datasets as d using (dataset_id)
where d.kind = 'labels';

comment on view main.labels is 'One row per sample of a dataset of class labels.';
