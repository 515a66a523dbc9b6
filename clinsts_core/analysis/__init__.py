"""Clusters, slices, comparisons and their figures. Knows no database."""
