-- R is the number of items of grade 1 or more.
insert into rprec_tables.r_values
select $dataset_id, 'retrieval', q.query_key, count(*) filter (where j.grade >= 1)
from queries as q
left join judgments as j using (topic_key)
group by q.query_key;
