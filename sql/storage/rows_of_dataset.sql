select * exclude (dataset_id) from query_table($table)
where dataset_id = $id;
