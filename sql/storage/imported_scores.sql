select query_key, value
from rprec_tables.imported_scores
where output_id = $output_id and metric = $metric
order by query_key;
