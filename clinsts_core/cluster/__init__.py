"""Spreads tasks over the workers of a Dask cluster. Dask is imported only once one is used."""
