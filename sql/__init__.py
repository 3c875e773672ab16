"""The queries, views and macros, one to a file."""
