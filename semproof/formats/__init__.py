"""Model files: DAGitty, DOT, GML and lavaan in; DAGitty and lavaan out."""
