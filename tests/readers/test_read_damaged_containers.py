"""Databases and archives that cannot be read give an error with the fix."""

import contextlib
import sqlite3
import zipfile
from pathlib import Path

import pytest

import isid_tui
from isid_tui import IsidError


def write_database(path, table):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE {table} (id, url, metadata, tags, desc, flags)")
        database.executemany(f"INSERT INTO {table} (url) VALUES (?)", [[f"https://a.example/{n}"] for n in range(999)])


def test_a_database_of_another_program_is_rejected():
    write_database("other.db", "invoices")
    with pytest.raises(IsidError, match=r"other\.db: this SQLite database is not .* Export its bookmarks"):
        isid_tui.load("other.db", db="l.duckdb")


def test_a_truncated_database_is_rejected():
    write_database("buku.db", "bookmarks")
    Path("buku.db").write_bytes(Path("buku.db").read_bytes()[:9_000])
    with pytest.raises(IsidError, match=r"buku\.db: the database is damaged"):
        isid_tui.load("buku.db", db="l.duckdb")


def test_an_encrypted_zip_is_rejected():
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("links.csv", "url\nhttps://a.example/\n")
        # The central directory is written on closing, with this flag of encryption.
        archive.infolist()[0].flag_bits |= 1
    with pytest.raises(IsidError, match=r"it is encrypted\. Unpack it first"):
        isid_tui.load("export.zip", db="l.duckdb")
