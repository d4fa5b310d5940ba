"""The trusted checker. It decides nothing by search: it replays witnesses and proofs exactly."""
