"""Closed forms, Wright's paths and Peña's factorization."""
