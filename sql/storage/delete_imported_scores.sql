delete from rprec_tables.imported_scores
where output_id = $output_id and metric = $metric;
