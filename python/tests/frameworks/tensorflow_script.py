"""Uses tf.data, and knows nothing of a watch."""

import tensorflow as tf
from records import readable, run

Dataset = tf.data.Dataset


def generated(source):
    return Dataset.from_generator(source, output_signature=tf.TensorSpec((), tf.int64))


def job():
    list(generated(readable).batch(4))
    list(Dataset.range(99).shuffle(99).map(lambda n: (n, tf.random.uniform(()))).take(4))


def epochs():
    dataset = Dataset.range(10).shuffle(10, seed=1).batch(4).prefetch(1)
    assert isinstance(iter(dataset), tf.data.Iterator)
    next(iter(dataset))
    assert len(list(dataset)) == len(list(dataset.as_numpy_iterator())) == 3


def get_next():
    iterator = iter(Dataset.range(3).map(tf.range).ragged_batch(3))
    iterator.get_next()
    try:
        iterator.get_next()
    except tf.errors.OutOfRangeError:
        return
    raise AssertionError("it had no end")


def nested():
    assert len(list(generated(lambda: iter(Dataset.range(5))).prefetch(2))) == 5


def windows():
    assert [len(list(window)) for window in Dataset.range(2).window(2)] == [2]


def graph():
    @tf.function
    def total(dataset):
        result = tf.constant(0, tf.int64)
        for number in dataset:
            result += number
        return result + next(iter(dataset))

    assert total(Dataset.range(1, 4)) == 7


def model():
    model = tf.keras.Sequential([tf.keras.layers.Identity()])
    model.compile(loss="mse")
    return model


def keras_arrays():
    model().evaluate(tf.ones((4, 1)), tf.ones((4, 1)), verbose=0)


def keras_dataset():
    model().evaluate(Dataset.from_tensors((tf.ones((4, 1)), tf.ones((4, 1)))), verbose=0)


run(job, epochs, get_next, nested, windows, keras_arrays, keras_dataset, graph)
