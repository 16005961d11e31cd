"""Many runs of a rule, what they show, and what theory predicts."""
