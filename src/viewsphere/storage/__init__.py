"""Files that we write: the model file, and the care that every output gets."""
