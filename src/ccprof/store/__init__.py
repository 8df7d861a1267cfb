"""The SQLite store: a ledger of every transcript read, and a cache of what is derived from it."""
