"""Exports of the whole collection in a format that another tool imports, and what each export loses."""
