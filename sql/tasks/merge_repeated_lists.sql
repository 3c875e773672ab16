-- The same list given twice is one list.
create or replace temp table merged_lists as
select distinct k.*
from rprec_tables.rankings as k
semi join suspects as s on k.query_key = s.query_key
where k.output_id = $output_id;

delete from rprec_tables.rankings
where output_id = $output_id and query_key in (select s.query_key from suspects as s);

insert into rprec_tables.rankings select * from merged_lists;
