"""Queries on studies, their work and their ratings."""
