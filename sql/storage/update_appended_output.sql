update rprec_tables.appended_outputs
set
    output_id = $output_id,
    has_changed_rows = $has_changed_rows,
    covered_count = $covered_count,
    required_count = $required_count
where append_id = $append_id;
