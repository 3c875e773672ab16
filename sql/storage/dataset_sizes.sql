select dataset_id, 'images' as table_name, count(*) as row_count from rprec_tables.images
group by dataset_id
union all
select dataset_id, 'annotations', count(*) from rprec_tables.annotations
group by dataset_id
union all
select dataset_id, 'queries', count(*) from rprec_tables.queries
group by dataset_id;
