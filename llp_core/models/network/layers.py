"""Dense layers in NumPy, so that a trained network predicts without TensorFlow."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from llp_core.models.base import Weights

Parameters = list[np.ndarray]
Activation = Callable[[np.ndarray], np.ndarray]


def initial_layers(widths: Sequence[int], rng: np.random.Generator) -> Parameters:
    """A matrix and a bias for each layer in turn, drawn as Glorot and Bengio advise."""
    parameters = []
    for inputs, outputs in pairwise(widths):
        reach = np.sqrt(6 / (inputs + outputs))
        parameters += [rng.uniform(-reach, reach, (inputs, outputs)), np.zeros(outputs)]
    return [values.astype(np.float32) for values in parameters]


def forward(X: np.ndarray, parameters: Parameters, activation: Activation) -> np.ndarray:
    """The last layer's output, before any activation."""
    return hidden_values(X, parameters[:-2], activation) @ parameters[-2] + parameters[-1]


def hidden_values(X: np.ndarray, parameters: Parameters, activation: Activation) -> np.ndarray:
    for matrix, bias in zip(parameters[::2], parameters[1::2], strict=True):
        X = activation(X @ matrix + bias)
    return X


def relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)


def as_weights(parameters: Parameters) -> Weights:
    return {f"parameter_{index}": values for index, values in enumerate(parameters)}


def as_parameters(weights: Weights) -> Parameters:
    return [weights[f"parameter_{index}"] for index in range(len(weights))]
