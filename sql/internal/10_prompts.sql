-- One row per distinct cleaned caption.
create or replace view rprec_tables.prompts as
select
    dataset_id,
    prompt_key,
    image_key,
    coalesce(cleaned, text) as text,
    rprec_tables.prompt_id(coalesce(cleaned, text)) as prompt
from rprec_tables.annotations
where annotation_key = prompt_key;
