"""One claim on many diagrams."""
