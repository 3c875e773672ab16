-- ARI, NMI and FMI from the table of classes by clusters. A sample with no cluster is alone in one.
with cells as (
    select q.topic_key, s.prediction, if(s.prediction is null, s.query_key, null) as singleton, count(*) as n
    from query_set as s
    inner join rprec_tables.queries as q on s.query_key = q.query_key and q.dataset_id = $dataset_id
    group by all
),

sizes as (
    select 'cell' as part, n from cells
    union all
    select 'class', sum(n) from cells
    group by topic_key
    union all
    select 'cluster', sum(n) from cells
    group by prediction, singleton
),

total as (select sum(n) as samples from cells),

parts as (
    select
        s.part,
        sum(s.n * (s.n - 1) // 2) as pairs,
        rprec_tables.stable_sum(s.n / t.samples * ln(t.samples / s.n)) as entropy
    from sizes as s
    cross join total as t
    group by s.part
),

terms as (
    select
        max(pairs) filter (where part = 'cell') as together,
        max(pairs) filter (where part = 'class') as in_class,
        max(pairs) filter (where part = 'cluster') as in_cluster,
        (select t.samples * (t.samples - 1) // 2 from total as t) as all_pairs,
        max(entropy) filter (where part = 'cell') as joint_entropy,
        sum(entropy) filter (where part != 'cell') as entropies
    from parts
)

select
    if(
        together = in_class and together = in_cluster,
        1,
        2 * (together * all_pairs - in_class * in_cluster)
        / ((in_class + in_cluster) * all_pairs - 2 * in_class * in_cluster)
    ) as ari,
    if(entropies = 0, 1, greatest(0, 2 * (entropies - joint_entropy) / entropies)) as nmi,
    if(together = 0, 0, together / sqrt(in_class * in_cluster)) as fmi
from terms;
