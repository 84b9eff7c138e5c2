"""From files to labelled views."""
