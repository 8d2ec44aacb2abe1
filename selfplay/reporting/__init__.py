"""Tables and figures for any command's report."""
