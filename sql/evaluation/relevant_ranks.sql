-- `hit_number` counts a query's relevant items from the top, and those of a lower grade separately.
select
    query_key, rank, grade, score,
    row_number() over (partition by query_key, grade >= $min_grade order by rank) as hit_number
from rprec_tables.relevant_ranks
where output_id = $output_id;
