"""Plumbing that knows no game: files, locks, threads, progress, settings, the cache of compiled code, and SVG."""
