"""What the simulators share: options, runs, results and figures."""
