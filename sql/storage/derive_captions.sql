-- R for each query of the three retrieval tasks that image captions give.
insert into rprec_tables.r_values
select $dataset_id, 't2i', annotation_key, 1
from annotations
union all
select $dataset_id, 'i2t', image_key, count(a.annotation_key)
from images
left join annotations as a using (image_key)
group by image_key
union all
select $dataset_id, 'prompt', prompt_key, count(distinct image_key)
from annotations
group by prompt_key;
