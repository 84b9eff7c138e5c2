"""Measures viewsphere against its targets and its peers: `python -m benchmarks --help`."""
