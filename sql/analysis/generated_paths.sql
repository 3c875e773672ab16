-- The images that one output generated, for those of `entries` that have one.
select e.id as query, g.path
from rprec_tables.generated_files as g
inner join entries as e on g.query_key = e.key
where g.output_id = $output_id and list_contains($queries::varchar[], e.id);
