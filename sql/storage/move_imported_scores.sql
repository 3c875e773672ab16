update rprec_tables.imported_scores set output_id = $output_id
where output_id = $old_output_id;
