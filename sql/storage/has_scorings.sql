select count(*) > 0 from rprec_tables.scorings
where output_id in (select unnest($output_ids::integer[]));
