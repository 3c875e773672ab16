select * exclude (output_id) from query_table($table)
where output_id = $id;
