"""Whether a model deserves trust."""
