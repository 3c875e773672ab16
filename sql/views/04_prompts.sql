create or replace view main.prompts as
select d.name as dataset, p.prompt as prompt_id, p.text as prompt
from rprec_tables.prompts as p
inner join rprec_tables.datasets as d using (dataset_id);

comment on view main.prompts is 'One row per distinct cleaned caption. The id is safe as a file name.';
