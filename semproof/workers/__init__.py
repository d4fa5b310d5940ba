"""Worker processes that can be killed: the hard deadline and the memory cap."""
