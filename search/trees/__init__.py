"""Small game trees, searched in plain Python so that every step can be shown."""
