"""The learners: one module a method."""
