-- The top of one query's list, and its relevant items further down.
select rank, item, score, grade >= $min_grade as relevant
from main.rankings
where
    run = $run and step is not distinct from $step and dataset = $dataset and task = $task and query = $query
    and (rank <= $top_count or grade >= $min_grade)
order by rank
limit $top_count + 40;
