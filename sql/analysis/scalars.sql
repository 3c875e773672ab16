select run, step, name as metric, value
from main.scalars
where list_contains($runs, run) and step is not null;
