-- A sum of doubles that is the same in any order, and so with any number of threads: the whole
-- parts and 62 bits of the fractions are added as integers.
create or replace macro rprec_tables.stable_sum(x) as
sum(floor(x)::bigint)::double
+ sum(((x - floor(x)) * 4611686018427387904.0)::bigint)::double / 4611686018427387904.0;
