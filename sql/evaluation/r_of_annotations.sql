-- R of each prompt where the ground truth is not deduplicated: its annotations, not their images.
select prompt_key as query_key, count(*) as r
from rprec_tables.annotations
where dataset_id = $dataset_id
group by prompt_key;
