create or replace view main.annotations as
select d.name as dataset, a.annotation, i.image, a.text, i.file_name
from rprec_tables.annotations as a
inner join rprec_tables.images as i using (dataset_id, image_key)
inner join rprec_tables.datasets as d using (dataset_id);

comment on view main.annotations is 'One row per reference caption, as it was written.';
