select
    a.append_id, a.run_id, r.name, r.step, a.dataset_id, a.task, a.kind, a.metric, a.options, a.source,
    a.output_id, a.has_changed_rows, a.covered_count, a.required_count
from rprec_tables.appended_outputs as a
inner join rprec_tables.runs as r on a.run_id = r.run_id
order by a.append_id;
