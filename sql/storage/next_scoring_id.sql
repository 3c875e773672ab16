select coalesce(max(scoring_id), 0) + 1 from rprec_tables.scorings;
