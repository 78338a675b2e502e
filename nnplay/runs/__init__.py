"""Runs as the server sees them: worker processes, a fair queue and a cache."""
