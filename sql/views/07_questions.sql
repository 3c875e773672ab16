create or replace view main.questions as
select d.name as dataset, q.query, q.image, q.text as question, q.answers, q.answer_type, q.question_type, q.options
from rprec_tables.queries as q
inner join rprec_tables.datasets as d using (dataset_id)
where q.answers is not null;

comment on view main.questions is 'One row per question, with the list of its reference answers, and any options.';
