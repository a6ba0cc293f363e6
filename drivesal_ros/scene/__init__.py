"""Typed values, camera models and geometry that every stage shares."""
