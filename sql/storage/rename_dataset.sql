update rprec_tables.datasets set name = $name
where dataset_id = $dataset_id;
