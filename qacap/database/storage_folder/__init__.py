"""A folder from which the database can be rebuilt after its disk is wiped.

The folder may be a mounted bucket. There SQLite's locks fail, a file cannot be changed, and one
machine sees another's files late. So each server writes files of its own, once, and in two copies.

Each start of a server gets a higher number than any before. Its files are named
`qacap-SERVER-KIND-NUMBER.a.zip`, with a second copy that ends in `.b.zip`:

    start     The server's machine, process and private database. Its number is 0.
    snapshot  The whole database. Its number is the last change that it includes, from 1.
    change    The rows that one transaction touched. The numbers count up from 2.
    stop      A mark that the server will save no more. Its number is the last change.
    replaced  A newer server's request that this one stop. Its number is 0.

Each is an uncompressed zip archive, whose checksums show any damage. Its member `about.json` gives
`format_version`, which is 2, and a snapshot or change has a second member named after its kind. A
change has one line of JSON for each row, with its `table`, its `key` and the whole `row`, which is
null if it was deleted. The rebuilt database is migrated afterwards.

A start, an erasure or a command's change writes a new snapshot. The files that it includes are
deleted only after both copies have been read back and any lag has passed. A small file beside
`--db`, ending in `-storage`, tells commands where the folder is.

A change counts as lost if neither copy can be read, and a later file or the `stop` mark shows that
it existed. A last file that was cut short, with no second copy, is no loss, because nobody was told
"saved". If two servers ran without seeing each other, the newer one's files are used and the older
one's are kept.

Format 1 had a snapshot `qacap-G.db` and SQL statements in `qacap-G-N.jsonl`, which a server replays
and replaces. Those depend on earlier ones, so a lost change also loses the later study answers.
"""
