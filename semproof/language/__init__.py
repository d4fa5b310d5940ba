"""The claim language: text to syntax, quantifiers to instances, instances to core formulas."""
