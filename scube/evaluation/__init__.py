"""Metrics, quality reports and benchmarks."""
