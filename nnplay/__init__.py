"""A neural-network playground in the browser."""
