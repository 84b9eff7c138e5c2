"""From files to pixels, and from pixels to a normalised crop and its features."""
