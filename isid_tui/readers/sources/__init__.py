"""Finds the input files behind paths, directories, archives and browser profiles."""
