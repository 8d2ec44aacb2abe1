"""Facts about this installation: its release, and whether another file hides one of its packages."""
