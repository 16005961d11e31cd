"""Building one schedule, and measuring it."""
