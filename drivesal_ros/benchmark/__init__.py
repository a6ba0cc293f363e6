"""Timing the pipeline beside a stock detector."""
