select count(*) > 0 from rprec_tables.query_statistics
where scoring_id = $scoring_id and name = $name;
