update rprec_tables.outputs set run_id = $run_id
where output_id = $output_id;
