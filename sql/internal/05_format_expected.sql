-- The first items of `total` as text, as in `red (7) | pink | ... 2 more`.
create or replace macro rprec_tables.format_expected(items, total) as
array_to_string(
    list_transform(items, lambda item: concat(item['text'], ' (' || nullif(item['count'], 1) || ')')), ' | '
) || coalesce(' | ... ' || nullif(total - len(items), 0) || ' more', '');
