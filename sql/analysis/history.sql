select run, step, metric, value
from main.query_history
where dataset = $dataset and task = $task and query = $query
order by run asc, step asc nulls first;
