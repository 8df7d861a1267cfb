"""The public tables, which `export` writes and `sql` queries. Columns are added, never renamed or removed."""
