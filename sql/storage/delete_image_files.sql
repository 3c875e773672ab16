delete from rprec_tables.image_files
where dataset_id = $dataset_id and image in (select f.image from files as f);
