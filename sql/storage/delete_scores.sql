-- One metric's scores of an output: under one protocol, or under all where it is null.
create or replace temp table stale_scorings as
select scoring_id from rprec_tables.scorings
where output_id = $output_id and protocol = coalesce($protocol, protocol);

delete from rprec_tables.scores
where metric = $metric and scoring_id in (select s.scoring_id from stale_scorings as s);

delete from rprec_tables.query_scores
where metric = $metric and scoring_id in (select s.scoring_id from stale_scorings as s);
