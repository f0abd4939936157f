"""The demo scenes."""
