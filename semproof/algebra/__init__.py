"""The covariance algebra, written once over any number type, and the exact number types."""
