"""Races tessera against other engines, on systems built here. See README.md."""
