"""The DuckDB file: its connections, transactions, schema and catalogue."""
