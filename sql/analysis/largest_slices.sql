-- The largest slice of each kind, as an example for an error message.
select kind || '=' || mode(slice order by slice) as example
from rprec_tables.slices
where dataset_id = $dataset_id and space = $space
group by kind
order by kind;
