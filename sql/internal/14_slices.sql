-- One row per query and slice that it is in. An image's text is that of all its captions. Splitting texts takes most
-- of the time, so only those of the tasks in the relation named `tasks` are split.
create or replace macro rprec_tables.list_slices(tasks) as table
    with spaces as (
        select t.dataset_id, t.query_space
        from query_table(tasks) as t -- noqa: RF02
        anti join rprec_tables.datasets as d on t.dataset_id = d.dataset_id and d.kind = 'labels'
    ),

    all_texts as (
        select dataset_id, space, key, text
        from rprec_tables.entries
        where space != 'image' and text is not null
        union all
        select dataset_id, 'image', image_key, text
        from rprec_tables.annotations
    ),

    texts as (
        select x.*
        from all_texts as x
        semi join spaces as s on x.dataset_id = s.dataset_id and x.space = s.query_space
    ),

    -- Replacing the rare separators and splitting at spaces is several times as fast as regexp_extract_all.
    lengths as (
        select
            dataset_id, space, key,
            round(avg(len(string_split(trim(regexp_replace(text, '\s\s+|[\t\n\f\r]', ' ', 'g')), ' ')))) as word_count
        from texts
        group by dataset_id, space, key
    ),

    words as (
        select
            dataset_id, space, key,
            unnest(string_split(regexp_replace(lower(text), '[^\pL\pN ]+', ' ', 'g'), ' ')) as word
        from texts
    )

    select
        v.dataset_id, t.query_space as space, v.query_key as key, 'r' as kind,
        case when v.r < 10 then v.r::varchar when v.r < 100 then '10-99' else '100+' end as slice
    from rprec_tables.r_values as v
    inner join rprec_tables.tasks as t using (dataset_id, task)
    union all
    select
        dataset_id, space, key, 'length',
        case
            when word_count <= 5 then '1-5'
            when word_count <= 10 then '6-10'
            when word_count <= 15 then '11-15'
            else '16+'
        end
    from lengths
    union all
    select distinct dataset_id, space, key, 'word', word
    from words
    where word not in ('', 'a', 'an', 'the', 'of', 'and', 'is', 'are', 'to', 'it', 'its', 's', 'that', 'this')
    union all
    select dataset_id, 'query', query_key, 'answer_type', answer_type
    from rprec_tables.queries
    where answer_type is not null
    union all
    select dataset_id, 'query', query_key, 'question_type', question_type
    from rprec_tables.queries
    where question_type is not null
    union all
    select dataset_id, 'query', q.query_key, 'class', q.text
    from rprec_tables.queries as q
    inner join rprec_tables.datasets as d using (dataset_id)
    where d.kind = 'labels'
    union all
    select dataset_id, space, key, 'tag', tag
    from rprec_tables.tags
    union all
    select dataset_id, 'query', query_key, name, value
    from rprec_tables.query_attributes;

create or replace view rprec_tables.slices as
select * from rprec_tables.list_slices('rprec_tables.tasks');
