"""Poses, symmetries and cameras. Every convention is converted here and nowhere else."""
