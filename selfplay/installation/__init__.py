"""This package finds the installed version and its files, and checks that no user's file hides its packages."""
