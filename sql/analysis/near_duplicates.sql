-- noqa: disable=PRS
-- Each image with a few others whose perceptual hash differs from its own in at most 4 of 64 bits.
-- Such hashes agree on at least one of five bands, so only those that share a band are compared.
with hashes as (
    select phash, ('0x' || phash)::ubigint as bits, min(path, 8) as paths
    from files
    group by phash
),

bands as (
    select h.phash, h.bits, h.paths, b.band, (h.bits >> (13 * b.band)::ubigint) & 8191 as band_value
    from hashes as h
    cross join range(5) as b (band)
),

near as (
    select a.phash, list_sort(list_distinct(flatten(list(b.paths))))[:16] as paths
    from bands as a
    inner join bands as b using (band, band_value)
    where bit_count(xor(a.bits, b.bits)) <= 4
    group by a.phash
)

select f.path, n.paths
from files as f
inner join near as n using (phash)
where len(n.paths) > 1
order by f.path;
