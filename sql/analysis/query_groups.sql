-- One row per query that belongs to a group, such as the rotations of one question.
select query_key, query_group
from rprec_tables.queries
where dataset_id = $dataset_id and query_group is not null;
