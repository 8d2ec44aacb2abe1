"""Whatever turns a position into a move, and the names by which users ask for one."""
