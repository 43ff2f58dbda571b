"""The schema of the state file, as the steps that lead to it from an empty one.

To change the schema, add a step. Never edit a released one, and use nothing newer than SQLite 3.26.
"""

import sqlite3

STEPS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE usage (provider TEXT, month TEXT, requests INTEGER, PRIMARY KEY (provider, month))",
        "CREATE TABLE slots (provider TEXT PRIMARY KEY, last REAL NOT NULL, booked REAL NOT NULL)",
        "CREATE TABLE rests (provider TEXT PRIMARY KEY, account TEXT, status TEXT, until REAL NOT NULL)",
        "CREATE TABLE alerts (name TEXT PRIMARY KEY, last_run TEXT NOT NULL)",
        "CREATE TABLE seen (name TEXT, url_hash BLOB, PRIMARY KEY (name, url_hash)) WITHOUT ROWID",
    ),
    (
        # News that has not been delivered. `topic` is a hit's query, or null for a page.
        """CREATE TABLE held (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, topic TEXT, key BLOB,
            report TEXT)""",
        "CREATE INDEX held_by_key ON held (name, key)",
        "CREATE INDEX held_by_topic ON held (name, topic)",
        # What a page said when it last changed. `reading` is null for a feed, whose entries are in `seen`.
        "CREATE TABLE watched (name TEXT, key BLOB, reading BLOB, changed REAL, PRIMARY KEY (name, key))",
        "CREATE TABLE rounds (name TEXT PRIMARY KEY, done TEXT)",
    ),
    (
        # The document itself, so that any later reader can read it again. `url` is null in older rows.
        "ALTER TABLE watched ADD COLUMN url TEXT",
        "ALTER TABLE watched ADD COLUMN kind TEXT",
        "ALTER TABLE watched ADD COLUMN content_type TEXT",
        "ALTER TABLE watched ADD COLUMN body BLOB",
    ),
]


def steps_to_take(connection: sqlite3.Connection) -> list[tuple[str, ...]]:
    """A file's `user_version` is the number of steps that it has had."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(STEPS):
        raise sqlite3.DatabaseError("it is from a newer vera")
    return STEPS[version:]


def migrate(connection: sqlite3.Connection) -> None:
    """Takes all the missing steps or none, and each only once, however many processes are starting."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for step in steps_to_take(connection):
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(STEPS)}")
