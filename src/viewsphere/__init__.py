"""Which object a picture shows, and from where it is seen."""
