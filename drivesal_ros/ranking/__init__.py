"""Which agents matter and why: Rank2Tell."""
