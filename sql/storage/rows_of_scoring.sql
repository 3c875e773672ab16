select * exclude (scoring_id) from query_table($table)
where scoring_id = $id;
