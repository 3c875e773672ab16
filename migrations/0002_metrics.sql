-- noqa: disable=PRS
-- Format 2 describes metrics in a table, so that the views name none, and stores scores made elsewhere.

-- One row per task and metric. `aggregation` and `parameter` say how per-query statistics become one value.
-- A query that does not reach `perfect_value` has failed; a graded metric has none. `version` identifies the
-- current function of a user's metric.
create table rprec_tables.metrics (
    task varchar not null,
    metric varchar not null,
    lower_is_better boolean not null,
    aggregation varchar not null,
    parameter integer,
    statistics_name varchar not null,
    perfect_value double,
    version varchar
);

insert into rprec_tables.metrics
select distinct
    o.task,
    m.metric,
    m.metric in ('medR', 'meanR'),
    case
        when m.metric = 'medR' then 'median'
        when m.metric similar to 'BLEU-[1-4]' then 'bleu'
        when m.metric in ('METEOR', 'ARI', 'NMI', 'FMI') then 'corpus'
        else 'mean'
    end,
    if(m.metric similar to 'BLEU-[1-4]', try_cast(m.metric[-1] as integer), null),
    if(m.metric similar to 'BLEU-[1-4]', 'BLEU', m.metric),
    if(o.task in ('caption', 'cluster') or m.metric = 'CLIPScore', null, 1),
    null
from rprec_tables.scores as m
inner join rprec_tables.scorings as s on m.scoring_id = s.scoring_id
inner join rprec_tables.outputs as o on s.output_id = o.output_id;

alter table rprec_tables.scores add column version varchar;

-- The metric that stands for a scoring in `failures` and `query_history`.
alter table rprec_tables.scorings add column primary_metric varchar;

update rprec_tables.scorings as s
set primary_metric = (
    select m.metric
    from rprec_tables.scores as m
    inner join rprec_tables.outputs as o on s.output_id = o.output_id
    inner join rprec_tables.datasets as d on o.dataset_id = d.dataset_id
    where m.scoring_id = s.scoring_id
    order by
        list_position([d.default_metric, 'Rprec', 'CIDEr', 'Rprec-pool@100', 'R@1'], m.metric) asc nulls last,
        m.metric asc
    limit 1
);

-- What an aggregation needs of each query besides its value, under the metric's `statistics_name`.
create table rprec_tables.query_statistics (
    scoring_id integer not null,
    name varchar not null,
    query_key integer not null,
    statistics double[] not null
);

insert into rprec_tables.query_statistics
select
    scoring_id,
    'BLEU',
    query_key,
    [length, reference_length, matches_1, matches_2, matches_3, matches_4, ngrams_1, ngrams_2, ngrams_3, ngrams_4]
from rprec_tables.bleu_statistics;

drop table rprec_tables.bleu_statistics;

-- Scores made elsewhere. The output's `details` lists their names under `imported_metrics`.
create table rprec_tables.imported_scores (
    output_id integer not null,
    metric varchar not null,
    query_key integer not null,
    value double not null
);

-- `options` are the texts of a multiple-choice question's options, from A on. The queries of one
-- `query_group`, such as the rotations of one question, are resampled together.
alter table rprec_tables.queries add column options varchar[];
alter table rprec_tables.queries add column query_group varchar;

-- Categories that come with a dataset. Each name is a kind of slice.
create table rprec_tables.query_attributes (
    dataset_id integer not null,
    query_key integer not null,
    name varchar not null,
    value varchar not null
);

-- The option letter, `yes` or `no` that a scoring's extractor found. It is null where the text was not parsed.
create table rprec_tables.extractions (
    scoring_id integer not null,
    query_key integer not null,
    extracted varchar,
    is_correct boolean not null
);

-- Definitions of format 1 that have other names now.
drop view if exists rprec_tables.headlines;
drop view if exists rprec_tables.explanations;
drop macro if exists rprec_tables.chosen_run;

-- An output that arrives in batches. Its rows wait here, out of sight of the views, until they cover the required
-- queries; `output_id` is the output that they then became. Imported scores have one row a `metric`.
create table rprec_tables.appended_outputs (
    append_id integer not null,
    run_id integer not null,
    dataset_id integer not null,
    task varchar not null,
    kind varchar not null,
    metric varchar,
    options json not null,
    source varchar not null,
    output_id integer,
    has_changed_rows boolean not null,
    covered_count integer not null,
    required_count integer not null
);

-- `text` is a prediction or a ranked item, and `value` a score. The rows outlive completion, so that a repeated batch
-- is recognized: `is_stored` marks the queries of the output, and `is_current` those that were sent since.
create table rprec_tables.appended_rows (
    append_id integer not null,
    query_key integer not null,
    text varchar,
    rank integer,
    value double,
    is_stored boolean not null,
    is_current boolean not null
);

-- Paths in or below the store's directory become relative to it. In any other source, a hash replaces the directory.
create temp macro relative_path(path) as
if(starts_with(path, getvariable('store_directory')), path[length(getvariable('store_directory')) + 1:], path);

create temp macro hide_directory(path) as
if(
    regexp_matches(path, '^(/|\\|[A-Za-z]:\\)'),
    '[' || md5(regexp_replace(path, '[^/\\]*$', ''))[:8] || ']/' || regexp_extract(path, '[^/\\]*$'),
    path
);

create temp macro portable_source(source) as
array_to_string(
    list_transform(
        string_split(regexp_replace(source, ', (/|\\|[A-Za-z]:\\)', chr(31) || '\1', 'g'), chr(31)),
        lambda path: hide_directory(relative_path(path))
    ),
    ', '
);

-- The directory of a dataset that comes with its images.
alter table rprec_tables.datasets add column image_directory varchar;

update rprec_tables.datasets
set image_directory = if(kind = 'candidates', relative_path(source), null), source = portable_source(source);

update rprec_tables.outputs set source = portable_source(source);

update rprec_tables.image_files set path = relative_path(path);

update rprec_tables.generated_files set path = relative_path(path);
