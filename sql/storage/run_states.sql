-- The runs in `requested` and their backups `NAME~n`, and possibly other combinations of those names and steps.
select r.run_id, r.name, r.step, r.meta
from rprec_tables.runs as r
where
    coalesce(r.step, -1) in (select coalesce(q.step, -1) from requested as q)
    and split_part(r.name, '~', 1) in (select split_part(q.name, '~', 1) from requested as q);
