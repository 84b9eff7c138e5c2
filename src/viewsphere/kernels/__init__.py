"""Kernel methods: arrays in, arrays out."""
