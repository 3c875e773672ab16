delete from rprec_tables.tags
where dataset_id = $dataset_id;
