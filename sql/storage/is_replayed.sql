select count(*) > 0 from rprec_tables.intakes
where submission = $submission;
