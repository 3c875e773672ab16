insert into rprec_tables.tags
select distinct $dataset_id, n.space, n.key, n.tag
from new_tags as n
anti join rprec_tables.tags as t
    on n.space = t.space and n.key = t.key and n.tag = t.tag and t.dataset_id = $dataset_id;
