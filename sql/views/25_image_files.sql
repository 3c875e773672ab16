create or replace view main.image_files as
select d.name as dataset, null as run, null as step, f.image, f.path, f.phash
from rprec_tables.image_files as f
inner join rprec_tables.datasets as d using (dataset_id)
union all
select o.dataset, o.run, o.step, e.id, g.path, g.phash
from rprec_tables.generated_files as g
inner join rprec_tables.named_outputs as o on g.output_id = o.output_id
inner join rprec_tables.entries as e
    on o.dataset_id = e.dataset_id and o.query_space = e.space and g.query_key = e.key;

comment on view main.image_files is
'One row per image file, with its perceptual hash. A generated image has a run, and its query as image.';
