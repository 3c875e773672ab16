-- noqa: disable=PRS
-- The tables of format 1. They have no primary or foreign keys, which would double the size of
-- the file and slow loading down; each transaction keeps the invariants instead.
-- A key is a row's position, from 0, in the file that the user gave. Text that is stored once
-- and rarely repeats is not compressed, which would take longer than scoring it.

create schema rprec_tables;

create table rprec_tables.migrations (
    version integer not null,
    name varchar not null,
    applied_at timestamp not null
);

create table rprec_tables.datasets (
    dataset_id integer not null,
    name varchar not null,
    kind varchar not null,
    fingerprint varchar not null,
    default_metric varchar,
    source varchar not null,
    created_at timestamp not null
);

create table rprec_tables.tasks (
    dataset_id integer not null,
    task varchar not null,
    query_space varchar not null,
    item_space varchar
);

-- `hash` says what an image or an annotation is in any layout. It makes the fingerprint and settles ties.
create table rprec_tables.images (
    dataset_id integer not null,
    image_key integer not null,
    image varchar not null using compression uncompressed,
    file_name varchar using compression uncompressed,
    hash ubigint not null
);

-- `cleaned` is null where cleaning changes nothing. `prompt_key` is the key of the first
-- annotation with the same cleaned text.
create table rprec_tables.annotations (
    dataset_id integer not null,
    annotation_key integer not null,
    annotation varchar not null using compression uncompressed,
    image_key integer not null,
    text varchar not null using compression uncompressed,
    cleaned varchar using compression uncompressed,
    prompt_key integer not null,
    hash ubigint not null
);

-- Queries of qrels, labelled samples, candidate lists and questions. Queries that share a topic
-- share their relevant items, so a class needs one judgment a member and not one a pair.
create table rprec_tables.queries (
    dataset_id integer not null,
    query_key integer not null,
    query varchar not null using compression uncompressed,
    topic_key integer not null,
    text varchar,
    image varchar,
    answer_type varchar,
    question_type varchar,
    answers varchar[]
);

create table rprec_tables.judgments (
    dataset_id integer not null,
    topic_key integer not null,
    item varchar not null,
    grade double not null
);

-- The n-th image generated from a prompt is the same query in every run.
create table rprec_tables.generated_queries (
    dataset_id integer not null,
    query_key integer not null,
    prompt_key integer not null,
    nth integer not null
);

create table rprec_tables.r_values (
    dataset_id integer not null,
    task varchar not null,
    query_key integer not null,
    r integer not null
);

create table rprec_tables.image_files (
    dataset_id integer not null,
    image varchar not null,
    path varchar not null,
    phash varchar not null
);

create table rprec_tables.tags (
    dataset_id integer not null,
    space varchar not null,
    key integer not null,
    tag varchar not null
);

create table rprec_tables.runs (
    run_id integer not null,
    name varchar not null,
    step bigint,
    meta json not null,
    created_at timestamp not null
);

create table rprec_tables.scalars (
    run_id integer not null,
    name varchar not null,
    value double
);

-- What one run gave for one task. `conditions` goes into the protocol, and `details` does not.
create table rprec_tables.outputs (
    output_id integer not null,
    run_id integer not null,
    dataset_id integer not null,
    task varchar not null,
    kind varchar not null,
    source varchar not null,
    conditions json not null,
    details json not null,
    created_at timestamp not null
);

-- A higher score is always better here; distances are negated. Rows with a score and no rank
-- are put in order when read: by score, then `tie`, then item from greatest to least.
create table rprec_tables.rankings (
    output_id integer not null using compression rle,
    query_key integer not null,
    rank integer using compression bitpacking,
    item varchar,
    score double,
    tie integer using compression bitpacking
);

-- One row a ranked query. `r` is set where the gallery of the output changes it.
create table rprec_tables.lists (
    output_id integer not null,
    query_key integer not null,
    length integer not null,
    gallery integer,
    r integer,
    fold integer
);

-- The first place of each item with a grade above 0. Every retrieval metric is made from these.
create table rprec_tables.relevant_ranks (
    output_id integer not null,
    query_key integer not null,
    rank integer not null,
    grade double not null,
    score double
);

-- Values worked out while ranking class labels, whose relevant ranks are too many to keep.
create table rprec_tables.kept_scores (
    output_id integer not null,
    metric varchar not null,
    query_key integer not null,
    value double
);

create table rprec_tables.predictions (
    output_id integer not null,
    query_key integer not null,
    prediction varchar not null
);

create table rprec_tables.generated_files (
    output_id integer not null,
    query_key integer not null,
    path varchar not null,
    phash varchar not null
);

-- One output under one protocol, which is a hash of `terms`.
create table rprec_tables.scorings (
    scoring_id integer not null,
    output_id integer not null,
    protocol varchar not null,
    terms json not null,
    missing varchar
);

create table rprec_tables.scores (
    scoring_id integer not null,
    metric varchar not null,
    value double not null,
    std double,
    n integer not null,
    chance double
);

create table rprec_tables.query_scores (
    scoring_id integer not null,
    metric varchar not null,
    query_key integer not null,
    value double
);

create table rprec_tables.bleu_statistics (
    scoring_id integer not null,
    query_key integer not null,
    length integer not null,
    reference_length integer not null,
    matches_1 integer not null,
    matches_2 integer not null,
    matches_3 integer not null,
    matches_4 integer not null,
    ngrams_1 integer not null,
    ngrams_2 integer not null,
    ngrams_3 integer not null,
    ngrams_4 integer not null
);

-- Parked submissions that have been taken in, so that none is taken twice.
create table rprec_tables.intakes (
    submission varchar not null
);
