"""Converts input files into Arrow tables of saves (one row per saved bookmark).

`sources` finds and unpacks the files. `formats` detects each file's format and yields its raw rows. `layouts` and
`schema` map columns to roles, `cells` parses the values, and `saves` converts them to one schema.
"""
