-- R of each prompt where the ground truth is not deduplicated.
select coalesce(cleaned, text) as name, count(*) as r
from rprec_tables.annotations
where dataset_id = $dataset_id
group by name
order by name;
