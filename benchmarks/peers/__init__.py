"""The alternatives that viewsphere is measured against."""
