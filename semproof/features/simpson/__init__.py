"""Models in which adjusting reverses a slope, and data from them."""
