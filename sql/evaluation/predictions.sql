select query_key, prediction
from rprec_tables.predictions
where output_id = $output_id;
