-- noqa: disable=PRS
-- The older storage version lets clients from DuckDB 1.4 on open the file.
attach $path as rprec_store (type duckdb, storage_version 'v1.4.0');
