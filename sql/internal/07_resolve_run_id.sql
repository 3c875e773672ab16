-- noqa: disable=RF02,RF03
-- The id of the run that `name@step` means. A bare name is the run's last step.
create or replace macro rprec_tables.resolve_run_id(label) as (
    select coalesce(first(r.run_id order by r.step desc nulls last), error('There is no run ' || label))
    from rprec_tables.runs as r
    where
        (r.name = label or r.name || '@' || r.step = label)
        and r.run_id in (select o.run_id from rprec_tables.outputs as o)
);
