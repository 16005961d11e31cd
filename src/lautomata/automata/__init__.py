"""Learning automata: the rules that move probabilities, and the learners built on them."""
