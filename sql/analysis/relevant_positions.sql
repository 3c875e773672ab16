-- Where relevant items sit, from 0 at the top of a list or gallery to 1 at its end.
select avg((k.rank - 0.5) / if($is_exact, l.gallery, l.length)), count(*)
from rprec_tables.relevant_ranks as k
inner join rprec_tables.lists as l using (output_id, query_key)
where output_id = $output_id;
