"""Results as terminal text, HTML, JUnit XML and pictures."""
