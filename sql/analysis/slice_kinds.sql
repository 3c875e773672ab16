select distinct kind
from rprec_tables.slices
where dataset_id = $dataset_id and space = $query_type
order by kind;
