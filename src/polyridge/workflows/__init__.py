"""One fit from table to result, here or on Dask, and a model's passes over other tables."""
