-- Each list has one true caption, which is the query's text.
insert into rprec_tables.judgments
select $dataset_id, topic_key, rprec_tables.prompt_id(text), 1
from queries;

insert into rprec_tables.r_values
select $dataset_id, 'candidates', query_key, 1
from queries;
