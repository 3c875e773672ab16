-- The order of a list that has scores and no ranks, from the greatest key down. With one struct as the key, DuckDB
-- keeps only the top of each list where a query has a limit on the rank.
create or replace macro rprec_tables.make_sort_key(score, tie, item) as
{ 'score': score, 'tie': coalesce(-tie, -2147483647), 'item': item };
