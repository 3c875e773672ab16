-- One row per item with a grade above 0 for a topic. `space` is that of the topic's queries.
create or replace view rprec_tables.relevance as
select dataset_id, 'query' as space, topic_key, item, grade, null as item_text
from rprec_tables.judgments
where grade > 0
union all
select dataset_id, 'annotation', a.annotation_key, i.image, 1, i.file_name
from rprec_tables.annotations as a
inner join rprec_tables.images as i using (dataset_id, image_key)
union all
select dataset_id, 'image', image_key, annotation, 1, text
from rprec_tables.annotations
union all
select distinct dataset_id, 'prompt', a.prompt_key, i.image, 1, i.file_name
from rprec_tables.annotations as a
inner join rprec_tables.images as i using (dataset_id, image_key)
union all
select dataset_id, 'generated', prompt_key, prompt, 1, text
from rprec_tables.prompts;
