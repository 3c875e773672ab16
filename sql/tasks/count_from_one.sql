update rprec_tables.rankings set rank = rank + 1
where output_id = $output_id and rank is not null;
