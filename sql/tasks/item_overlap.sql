-- For an output that ranks no relevant item: how its item ids relate to the judged ones.
-- A near match differs only in zero padding, a final `.0` or a file extension.
with ids as (
    select 'ranked' as side, item from rprec_tables.rankings
    where output_id = $output_id and item is not null
    union
    select 'judged', item from rprec_tables.judgments
    where dataset_id = $dataset_id
),

normalized as materialized (
    select
        side,
        item,
        regexp_replace(
            regexp_replace(item, '([.,]0+|\.[A-Za-z][A-Za-z0-9]{1,3})$', ''), '(^|[^0-9])0+([0-9])', '\1\2', 'g'
        ) as stem
    from ids
),

matches as (
    select r.item as ranked, j.item as judged
    from normalized as r
    inner join normalized as j on r.stem = j.stem
    where r.side = 'ranked' and j.side = 'judged'
)

select
    coalesce(bool_or(ranked = judged), false) as has_exact_match,
    min_by(ranked, ranked, 3) as near_ranked,
    min_by(judged, ranked, 3) as near_judged,
    (
        select min(i.item, 3) from ids as i
        where i.side = 'ranked'
    ) as first_ranked,
    (
        select min(i.item, 3) from ids as i
        where i.side = 'judged'
    ) as first_judged
from matches;
