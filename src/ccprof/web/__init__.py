"""The web view and the one-file report."""
