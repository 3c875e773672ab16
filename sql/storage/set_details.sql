update rprec_tables.outputs set details = $details
where output_id = $output_id;
