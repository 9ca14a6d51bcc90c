"""Admitting input: labelled arrays, chunked tables, sparse values, scheduling, and matching ids."""
