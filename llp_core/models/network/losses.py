"""What each network minimises at one step."""

from llp_core.models.network.backend import tf
from llp_core.models.network.descent import Step, averaged_cross_entropy


def dropout_network_loss(parameters: list[tf.Tensor], constants: list[tf.Tensor], step: Step) -> tf.Tensor:
    """ReLU layers under the batch averager. `constants` are the features, then a stock of masks a layer."""
    features, *masks = constants
    values = tf.gather(features, step.rows)
    for matrix, bias, stock in zip(parameters[:-2:2], parameters[1:-2:2], masks, strict=True):
        values = tf.nn.relu(_dense(values, matrix, bias)) * _draw(stock, tf.size(step.rows), step.number)
    return averaged_cross_entropy(_dense(values, *parameters[-2:]), step)


def _dense(values: tf.Tensor, matrix: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(values, matrix), bias)


def _draw(stock: tf.Tensor, n_rows: tf.Tensor, number: tf.Tensor) -> tf.Tensor:
    """Rows from a stock of random numbers, which is several times cheaper than drawing new ones."""
    return tf.gather(stock, (number * 257 + tf.range(n_rows)) % tf.shape(stock)[0])
