-- The imperfect queries among `selected`, from the worst down: by their `regression` where they have one. Of equally
-- bad ones, the one whose first relevant item is furthest down comes first.
with first_ranks as (
    select query_key, min(rank) as first_rank
    from rprec_tables.relevant_ranks
    where output_id = $output_id and grade >= $min_grade
    group by query_key
)

select q.query, q.value, s.base_value
from rprec_tables.scored_queries as q
inner join selected as s on q.query_key = s.query_key
left join first_ranks as f on q.query_key = f.query_key
where q.scoring_id = $scoring_id and q.metric = $metric and q.query_space = $space and q.is_imperfect
order by coalesce(s.regression, q.severity) desc, f.first_rank desc nulls first, q.query asc;
