-- Attributes under names that the dataset does not have yet.
insert into rprec_tables.query_attributes
select $dataset_id, n.query_key, n.name, n.value
from query_attributes as n
anti join rprec_tables.query_attributes as a on n.name = a.name and a.dataset_id = $dataset_id;
