"""The simulator of packets, and what it asks of a policy."""
