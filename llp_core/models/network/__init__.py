"""What the networks share: their layers in NumPy, their batches, and training in TensorFlow."""
