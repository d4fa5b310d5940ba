"""Untrusted search for witnesses and proofs. Whatever it finds goes through the kernel."""
