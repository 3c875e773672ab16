select query_key, value
from rprec_tables.kept_scores
where output_id = $output_id and metric = $metric;
