"""Everything a network learns from, turned into arrays."""
