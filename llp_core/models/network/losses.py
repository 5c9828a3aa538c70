"""What each network minimises at one step."""

from llp_core.models.network.backend import tf
from llp_core.models.network.descent import Step, averaged_cross_entropy

UNLABELLED_PER_STEP = 64


def dropout_network_loss(parameters: list[tf.Tensor], constants: list[tf.Tensor], step: Step) -> tf.Tensor:
    """ReLU layers under the batch averager. `constants` are the features, then a stock of masks a layer."""
    features, *masks = constants
    values = tf.gather(features, step.rows)
    for matrix, bias, stock in zip(parameters[:-2:2], parameters[1:-2:2], masks, strict=True):
        values = tf.nn.relu(_dense(values, matrix, bias)) * _draw(stock, tf.size(step.rows), step.number)
    return averaged_cross_entropy(_dense(values, *parameters[-2:]), step)


def sigmoid_network_loss(parameters: list[tf.Tensor], constants: list[tf.Tensor], step: Step) -> tf.Tensor:
    """Sigmoid layers under the batch averager. The one constant is the features."""
    values = _sigmoid_layers(tf.gather(constants[0], step.rows), parameters[:-2])
    return averaged_cross_entropy(_dense(values, *parameters[-2:]), step)


def stacked_rbm_loss(parameters: list[tf.Tensor], constants: list[tf.Tensor], step: Step) -> tf.Tensor:
    """The same, with a classification RBM's `p(y | x)` as the last layer."""
    *lower, W, c, U, d = parameters
    values = _sigmoid_layers(tf.gather(constants[0], step.rows), lower)
    return averaged_cross_entropy(_class_logits(_dense(values, W, c), U, d), step)


def rbm_loss(parameters: list[tf.Tensor], constants: list[tf.Tensor], step: Step) -> tf.Tensor:
    """`gamma * discriminative + alpha * generative + beta * unlabelled`, the last two by CD-1.

    `evidence` is added to a cell's logits when its class is drawn: it forces a label, and leans to a bag's
    shares. `noise` is a stock of uniform numbers for the hidden units, and `gumbel` one for the classes.
    """
    W, c, U, d, b = parameters
    features, evidence, unlabelled, noise, gumbel, gaussian, gamma, alpha, beta = constants
    n_known = tf.size(step.rows)
    others = _draw(unlabelled, UNLABELLED_PER_STEP, step.number)
    x = tf.concat([tf.gather(features, step.rows), others], axis=0)
    n_cells = n_known + UNLABELLED_PER_STEP
    drive = _dense(x, W, c)
    logits = _class_logits(drive, U, d)

    def draw_class(scores: tf.Tensor, number: tf.Tensor) -> tf.Tensor:
        return tf.one_hot(tf.argmax(scores + _draw(gumbel, n_cells, number), axis=1), tf.size(d))

    leaning = tf.pad(tf.gather(evidence, step.rows), [[0, UNLABELLED_PER_STEP], [0, 0]])
    y = draw_class(logits + leaning, step.number)
    h = tf.cast(_draw(noise, n_cells, step.number) < tf.sigmoid(drive + y @ U), tf.float32)
    next_y = draw_class(tf.matmul(h, U, transpose_b=True) + d, step.number + 3)
    next_x = tf.matmul(h, W, transpose_b=True) + b
    next_x = tf.stop_gradient(tf.where(gaussian, next_x, tf.sigmoid(next_x)))

    def free_energy(x: tf.Tensor, drive: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        # Terms that are the same at both ends of the chain, or hold no parameter, are left out.
        return (
            -tf.reduce_sum(tf.nn.softplus(drive + y @ U), 1)
            - tf.reduce_sum(x * b, 1)
            - tf.reduce_sum(y * d, 1)
        )

    divergence = free_energy(x, drive, y) - free_energy(next_x, _dense(next_x, W, c), next_y)
    return (
        gamma * averaged_cross_entropy(logits[:n_known], step)
        + alpha * tf.reduce_mean(divergence[:n_known])
        + beta * tf.reduce_mean(divergence[n_known:])
    )


def _class_logits(drive: tf.Tensor, U: tf.Tensor, d: tf.Tensor) -> tf.Tensor:
    return d + tf.reduce_sum(tf.nn.softplus(drive[:, None, :] + U), axis=2)


def _sigmoid_layers(values: tf.Tensor, parameters: list[tf.Tensor]) -> tf.Tensor:
    for matrix, bias in zip(parameters[::2], parameters[1::2], strict=True):
        values = tf.sigmoid(_dense(values, matrix, bias))
    return values


def _dense(values: tf.Tensor, matrix: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(values, matrix), bias)


def _draw(stock: tf.Tensor, n_rows: tf.Tensor | int, number: tf.Tensor) -> tf.Tensor:
    """Rows from a stock of random numbers, which is several times cheaper than drawing new ones."""
    return tf.gather(stock, (number * 257 + tf.range(n_rows)) % tf.shape(stock)[0])
