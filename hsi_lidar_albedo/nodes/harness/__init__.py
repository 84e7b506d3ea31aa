"""Running and watching the nodes from a script."""
