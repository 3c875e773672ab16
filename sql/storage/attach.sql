-- noqa: disable=PRS
attach $path as rprec_store (type duckdb);
