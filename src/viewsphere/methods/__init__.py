"""The ways to turn views into a recogniser and per-object pose models."""
