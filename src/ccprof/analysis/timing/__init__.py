"""Where a turn's time went: `claims` reads the records, `silences` finds time away, `turns` settles overlaps."""
