"""Path diagrams, the graph facts about them, and the families that sweeps run over."""
