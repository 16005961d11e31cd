"""Studies: the thesis's experiments, and sweeps over any job."""
