"""One claim on one diagram."""
