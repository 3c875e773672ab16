-- Those of the runs in `candidates` that have no output and no scalar.
delete from rprec_tables.runs
where run_id in (
    select c.run_id from candidates as c
    except
    select o.run_id from rprec_tables.outputs as o
    except
    select a.run_id from rprec_tables.appended_outputs as a
    except
    select s.run_id from rprec_tables.scalars as s
);
