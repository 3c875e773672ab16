delete from rprec_tables.datasets
where dataset_id = $dataset_id;
delete from rprec_tables.tasks
where dataset_id = $dataset_id;
delete from rprec_tables.images
where dataset_id = $dataset_id;
delete from rprec_tables.annotations
where dataset_id = $dataset_id;
delete from rprec_tables.queries
where dataset_id = $dataset_id;
delete from rprec_tables.judgments
where dataset_id = $dataset_id;
delete from rprec_tables.generated_queries
where dataset_id = $dataset_id;
delete from rprec_tables.r_values
where dataset_id = $dataset_id;
delete from rprec_tables.image_files
where dataset_id = $dataset_id;
delete from rprec_tables.tags
where dataset_id = $dataset_id;

delete from rprec_tables.query_attributes
where dataset_id = $dataset_id;
