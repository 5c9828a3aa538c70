"""What the proportion SVMs share: the solver, the label step, annealing, and the kernel."""
