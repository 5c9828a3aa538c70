"""Adam, with all the steps of an epoch inside one TensorFlow graph.

The graph knows no sizes, so a process traces it once for each loss and depth, whatever the data.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from llp_core.models.network.backend import tf
from llp_core.models.network.batches import Epoch
from llp_core.models.network.layers import Parameters

MOMENTUM, SMOOTHING, EPSILON = 0.9, 0.999, 1e-7


class Step(NamedTuple):
    """One step's part of an `Epoch`, with groups numbered from 0. `number` counts steps over all epochs."""

    rows: tf.Tensor
    groups: tf.Tensor
    targets: tf.Tensor
    number: tf.Tensor


Loss = Callable[[list[tf.Tensor], list[tf.Tensor], Step], tf.Tensor]


def averaged_cross_entropy(logits: tf.Tensor, step: Step) -> tf.Tensor:
    """The batch averager: each group's shares against the mean of its cells' probabilities."""
    means = tf.math.segment_mean(tf.nn.softmax(logits), step.groups)
    return -tf.reduce_sum(step.targets * tf.math.log(means + EPSILON))


class Descent:
    """Minimises `loss(parameters, constants, step)`, a module-level function, over the parameters."""

    def __init__(self, loss: Loss, parameters: Parameters, constants: Sequence[Any], rate: float) -> None:
        self._shapes = [values.shape for values in parameters]
        self._constants = [tf.convert_to_tensor(values) for values in constants]
        self._shape_tensors = [tf.constant(shape, tf.int32) for shape in self._shapes]
        self._rate = tf.constant(rate, tf.float32)
        flat = tf.constant(np.concatenate([values.ravel() for values in parameters]), tf.float32)
        self._state = [flat, tf.zeros_like(flat), tf.zeros_like(flat), tf.constant(0)]
        self._run = _epoch_graph(
            loss,
            tuple(len(shape) for shape in self._shapes),
            tuple(tf.TensorSpec([None] * values.shape.rank, values.dtype) for values in self._constants),
        )

    def run(self, epoch: Epoch) -> float:
        """Take the epoch's steps, and return their mean loss."""
        self._state, loss = self._run(self._state, self._shape_tensors, self._constants, self._rate, *epoch)
        return float(loss)

    @property
    def parameters(self) -> Parameters:
        ends = np.cumsum([np.prod(shape) for shape in self._shapes])
        parts = np.split(self._state[0].numpy(), ends[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]


@cache
def _epoch_graph(loss: Loss, ranks: tuple[int, ...], constant_specs: tuple[tf.TensorSpec, ...]) -> Any:
    def run(state: Any, shapes: Any, constants: Any, rate: Any, *epoch: tf.Tensor) -> Any:
        rows, groups, targets, starts = epoch
        sizes = tf.stack([tf.reduce_prod(shape) for shape in shapes])

        # One flat vector holds all parameters, so that Adam costs the same few operations at any depth.
        def take_step(index: Any, total: Any, flat: Any, mean: Any, square: Any, number: Any) -> Any:
            visits = slice(starts[index], starts[index + 1])
            members = groups[visits]
            first, last = members[0], members[-1]
            step = Step(rows[visits], members - first, targets[first : last + 1], number)
            parameters = list(map(tf.reshape, tf.split(flat, sizes, num=len(ranks)), shapes))
            value = loss(parameters, constants, step)
            slopes = tf.gradients(value, parameters, unconnected_gradients="zero")
            slope = tf.concat([tf.reshape(part, [-1]) for part in slopes], axis=0)

            count = tf.cast(number + 1, tf.float32)
            mean += (1 - MOMENTUM) * (slope - mean)
            square += (1 - SMOOTHING) * (tf.square(slope) - square)
            stride = rate * tf.sqrt(1 - SMOOTHING**count) / (1 - MOMENTUM**count)
            flat -= stride * mean * tf.math.rsqrt(square + EPSILON**2)
            return index + 1, total + value, flat, mean, square, number + 1

        n_steps = tf.size(starts) - 1
        _, total, *state = tf.while_loop(
            lambda index, *_: index < n_steps, take_step, (0, 0.0, *state), parallel_iterations=1
        )
        return state, total / tf.cast(n_steps, tf.float32)

    floats, integers = tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32)
    signature = [
        [floats, floats, floats, tf.TensorSpec([], tf.int32)],
        [tf.TensorSpec([rank], tf.int32) for rank in ranks],
        list(constant_specs),
        tf.TensorSpec([]),
        *Epoch(integers, integers, tf.TensorSpec([None, None]), integers),
    ]
    return tf.function(run, input_signature=signature, autograph=False)
