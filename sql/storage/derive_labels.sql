-- A sample's relevant items are the others of its class.
insert into rprec_tables.judgments
select $dataset_id, topic_key, query, 1
from queries;

insert into rprec_tables.r_values
select $dataset_id, 'neighbors', query_key, count(*) over (partition by topic_key) - 1
from queries;
