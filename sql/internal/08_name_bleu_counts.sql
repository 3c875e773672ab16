-- A row of the stored BLEU statistics as a struct.
create or replace macro rprec_tables.name_bleu_counts(counts) as
{
    'length': counts[1]::integer,
    'reference_length': counts[2]::integer,
    'matches_1': counts[3]::integer,
    'matches_2': counts[4]::integer,
    'matches_3': counts[5]::integer,
    'matches_4': counts[6]::integer,
    'ngrams_1': counts[7]::integer,
    'ngrams_2': counts[8]::integer,
    'ngrams_3': counts[9]::integer,
    'ngrams_4': counts[10]::integer
};
