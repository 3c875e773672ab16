-- A tag of an image is a tag of its captions and questions too.
select e.space, e.key, t.tag
from image_tags as t
inner join rprec_tables.entries as e on t.image = e.image
where e.dataset_id = $dataset_id;
