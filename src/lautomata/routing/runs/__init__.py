"""How long a run lasts, its replications, and whether it has settled."""
