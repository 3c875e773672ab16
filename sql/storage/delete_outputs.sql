-- Every row of the outputs in `deleted`.
delete from rprec_tables.scores
where scoring_id in (
    select s.scoring_id from rprec_tables.scorings as s
    semi join deleted as d on s.output_id = d.output_id
);
delete from rprec_tables.query_scores
where scoring_id in (
    select s.scoring_id from rprec_tables.scorings as s
    semi join deleted as d on s.output_id = d.output_id
);
delete from rprec_tables.query_statistics
where scoring_id in (
    select s.scoring_id from rprec_tables.scorings as s
    semi join deleted as d on s.output_id = d.output_id
);
delete from rprec_tables.extractions
where scoring_id in (
    select s.scoring_id from rprec_tables.scorings as s
    semi join deleted as d on s.output_id = d.output_id
);
delete from rprec_tables.scorings
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.outputs
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.rankings
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.lists
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.relevant_ranks
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.kept_scores
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.predictions
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.generated_files
where output_id in (select d.output_id from deleted as d);
delete from rprec_tables.imported_scores
where output_id in (select d.output_id from deleted as d);
