-- noqa: disable=RF02
-- The rows of the relation named `source`, with what was `expected` and what the model returned (`got`). Each is a
-- list of {id, text}, with at most five items of a gallery, and `expected` also counts each answer. `source` has the
-- names and keys of `scored_queries`, and at most one row per output and query.
create or replace macro rprec_tables.explain_queries(source) as table
    with relevant as (
        select
            r.dataset_id, r.space, r.topic_key,
            list_sort(list({ 'negated_grade': -r.grade, 'id': r.item, 'text': r.item_text })) as items
        from rprec_tables.relevance as r
        semi join rprec_tables.named_outputs as o on r.dataset_id = o.dataset_id and r.space = o.query_space
        anti join rprec_tables.datasets as d on r.dataset_id = d.dataset_id and d.kind = 'labels'
        group by r.dataset_id, r.space, r.topic_key
    ),

    -- The relevant items of a labelled sample are its whole class, so the label is shown instead.
    answered as (
        select dataset_id, 'query' as space, q.query_key, q.options, coalesce(q.answers, [q.text]) as answers
        from rprec_tables.queries as q
        inner join rprec_tables.datasets as d using (dataset_id)
        where q.answers is not null or d.kind = 'labels'
    ),

    sorted_tops as (
        select k.output_id, k.query_key, max_by(k.item, rprec_tables.make_sort_key(k.score, k.tie, k.item), 5) as items
        from rprec_tables.rankings as k
        semi join rprec_tables.outputs as o on k.output_id = o.output_id and o.kind = 'lists'
        where k.rank is null and k.score is not null
        group by k.output_id, k.query_key
    ),

    -- The top of each list has items, and its relevant ranks have grades.
    ranks as (
        select output_id, query_key, rank, item, null as grade
        from rprec_tables.rankings
        where rank <= 5
        union all
        select output_id, query_key, generate_subscripts(items, 1), unnest(items), null
        from sorted_tops
        union all
        select output_id, query_key, rank, null, grade
        from rprec_tables.relevant_ranks
    ),

    responses as (
        select
            o.run, o.step, o.dataset, o.task, k.query_key,
            list_sort(list({ 'rank': k.rank, 'id': k.item, 'text': coalesce(e.text, k.item), 'grade': k.grade }))
                as items
        from ranks as k
        inner join rprec_tables.named_outputs as o on k.output_id = o.output_id
        left join rprec_tables.entries as e on o.dataset_id = e.dataset_id and o.item_space = e.space and k.item = e.id
        group by o.run, o.step, o.dataset, o.task, k.query_key
        union all
        select
            o.run, o.step, o.dataset, o.task, p.query_key,
            [{ 'rank': 1, 'id': null, 'text': p.prediction, 'grade': null }]
        from rprec_tables.predictions as p
        inner join rprec_tables.named_outputs as o on p.output_id = o.output_id
    ),

    interleaved as (
        select * from query_table(source)
        union all by name
        select * from responses
    ),

    -- In effect a left join. DuckDB would pass a filter on a step to only one side of a join, and read every step.
    matched as (
        select
            *,
            lag(items) over (partition by run, step, dataset, task, query_key order by scoring_id nulls first)
                as response
        from interleaved
        qualify scoring_id is not null
    ),

    joined as (
        select
            q.* exclude (items, response), a.options, a.answers, x.extracted, x.is_correct,
            list_filter(q.response, lambda item: item['text'] is not null) as got,
            list_filter(q.response, lambda item: item['grade'] >= q.min_grade)[1]['rank'] as first_rank,
            list_filter(r.items, lambda item: -item['negated_grade'] >= q.min_grade) as relevant_items
        from matched as q
        left join rprec_tables.extractions as x on q.scoring_id = x.scoring_id and q.query_key = x.query_key
        left join relevant as r on q.dataset_id = r.dataset_id and q.query_space = r.space and q.topic_key = r.topic_key
        left join answered as a on q.dataset_id = a.dataset_id and q.query_space = a.space and q.query_key = a.query_key
    )

    select
        * exclude (answers, relevant_items),
        coalesce(
            rprec_tables.count_answers(answers),
            list_transform(
                relevant_items[:5],
                lambda item: {
                    'id': item['id'],
                    'text': coalesce(item['text'], case when item_space = 'prompt' then query_text else item['id'] end),
                    'count': 1
                }
            )
        ) as expected,
        coalesce(list_unique(answers), len(relevant_items), 0) as expected_total
    from joined;
