"""Running an arena from another machine: tokens, uploads, their jobs and the write API."""
