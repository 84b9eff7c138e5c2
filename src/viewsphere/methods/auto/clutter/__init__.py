"""The name and full pose of the object in a box on a cluttered photo, from the object's own pixels alone."""
