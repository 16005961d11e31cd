"""Rules: what an automaton does with a response."""
