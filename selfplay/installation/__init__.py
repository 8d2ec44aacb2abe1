"""This package finds the installed version, and checks that no user's file hides one of the installed packages."""
