"""What users ask for: check, suites, sweeps, Simpson witnesses, explanations, bounds and conditions."""
