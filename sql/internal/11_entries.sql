-- One row per entity that can be a query or a ranked item, with the image that it belongs to.
create or replace view rprec_tables.entries as
with caption_entries as (
    select
        dataset_id, 'annotation' as space, annotation_key as key, annotation_key as topic_key,
        annotation as id, text, image_key
    from rprec_tables.annotations
    union all
    select dataset_id, 'prompt', prompt_key, prompt_key, prompt, text, image_key
    from rprec_tables.prompts
    union all
    select
        dataset_id, 'generated', g.query_key, prompt_key,
        p.prompt || coalesce('_' || nullif(g.nth, 0), ''), p.text, p.image_key
    from rprec_tables.generated_queries as g
    inner join rprec_tables.prompts as p using (dataset_id, prompt_key)
)

select dataset_id, e.space, e.key, e.topic_key, e.id, e.text, i.image
from caption_entries as e
inner join rprec_tables.images as i using (dataset_id, image_key)
union all
select dataset_id, 'image', image_key, image_key, image, file_name, image
from rprec_tables.images
union all
select dataset_id, 'query', query_key, topic_key, query, text, image
from rprec_tables.queries;
