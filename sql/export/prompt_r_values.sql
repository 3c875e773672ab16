-- A prompt goes by its text, and a query of qrels by its id.
select if(task = 'prompt', query_text, query) as name, r
from main.r_values
where dataset = $dataset and task = $task
order by name;
