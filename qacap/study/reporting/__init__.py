"""A study's statistics as sentences, tables and charts."""
