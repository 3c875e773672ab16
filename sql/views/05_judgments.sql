create or replace view main.judgments as
select d.name as dataset, q.query, j.item, j.grade
from rprec_tables.judgments as j
inner join rprec_tables.queries as q using (dataset_id, topic_key)
inner join rprec_tables.datasets as d using (dataset_id)
where d.kind = 'qrels';

comment on view main.judgments is 'One row per judged query and item of a qrels dataset.';
