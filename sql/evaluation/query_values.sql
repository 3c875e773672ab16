select query_key, value
from rprec_tables.query_scores
where scoring_id = $scoring_id and metric = $metric;
