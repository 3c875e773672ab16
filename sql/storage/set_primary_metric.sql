update rprec_tables.scorings set primary_metric = $metric
where scoring_id = $scoring_id;
