"""Data sets, labels, losses and the recipes behind the shipped weights."""
