select topic_key as query_key, grade, count(*) as items
from rprec_tables.judgments
where dataset_id = $dataset_id and grade > 0
group by topic_key, grade;
