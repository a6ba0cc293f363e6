"""From messages and tables to checked, synchronised frames."""
