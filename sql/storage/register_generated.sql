-- Make these generated images queries of the dataset, where no earlier run has.
insert into rprec_tables.r_values
select $dataset_id, 'candidates', n.query_key, 1
from generated as n
anti join rprec_tables.generated_queries as g on n.query_key = g.query_key and g.dataset_id = $dataset_id;

insert into rprec_tables.generated_queries
select $dataset_id, n.query_key, n.prompt_key, n.nth
from generated as n
anti join rprec_tables.generated_queries as g on n.query_key = g.query_key and g.dataset_id = $dataset_id;
