"""Backing up an arena into one file, and restoring it on any database and file store."""
