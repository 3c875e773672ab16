-- noqa: disable=PRS
attach $path as rprec_original (type duckdb, read_only);
