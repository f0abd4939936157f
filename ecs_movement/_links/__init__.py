"""Taking units through links."""
