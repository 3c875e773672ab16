select statistics
from rprec_tables.query_statistics
where scoring_id = $scoring_id and name = $name
order by query_key;
