"""A folder from which the database can be rebuilt after its disk is wiped.

The folder may be a mounted bucket. There SQLite's locks fail, a file cannot be changed, and one
machine sees another's files late. So each server writes files of its own, once, and in two copies.
docs/reference/database.md describes them.
"""
