-- R where another grade than 1 counts as relevant.
select topic_key as query_key, count(*) as r
from rprec_tables.judgments
where dataset_id = $dataset_id and grade >= $min_grade
group by topic_key;
