create or replace view main.all_caption_statistics as
with scorings as (
    select distinct run, step, dataset, task, protocol, is_primary_protocol, dataset_id, scoring_id, statistics_name
    from rprec_tables.current_scores
    where aggregation = 'bleu'
)

select
    s.run, s.step, s.dataset, s.task, i.image as query, s.protocol,
    rprec_tables.name_bleu_counts(q.statistics) as statistics,
    s.is_primary_protocol
from rprec_tables.query_statistics as q
inner join scorings as s on q.scoring_id = s.scoring_id and q.name = s.statistics_name
inner join rprec_tables.images as i on s.dataset_id = i.dataset_id and q.query_key = i.image_key;

comment on view main.all_caption_statistics is 'One row per run, protocol and image, with the counts of BLEU.';

create or replace view main.caption_statistics as
select * exclude (is_primary_protocol) from main.all_caption_statistics
where is_primary_protocol;

comment on view main.caption_statistics is
'One row per run and image, with the counts that BLEU is made of. Aggregate them with bleu(statistics, 4).';
