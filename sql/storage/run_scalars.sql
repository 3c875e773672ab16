select s.run_id, s.name, s.value
from rprec_tables.scalars as s
semi join selected as r on s.run_id = r.run_id;
