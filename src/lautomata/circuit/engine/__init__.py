"""The simulator of calls, and what it asks of a policy."""
