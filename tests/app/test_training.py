"""`kikudex train`, and the networks that it saves."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal
from staging import normal, read, run, stage, write_job

X = normal(40, 12, 17)
NETWORK = stage("network", file="net.h5")


def job(lab, stages, target, images=X, backend="cpu", **settings):
    output = {"file": "net.h5"}
    return write_job(lab, images, stages, backend, target=target, output=output, train=settings)


def train(lab, *arguments, **settings):
    return lab.run("train", job(lab, *arguments, **settings), "--overwrite")


@pytest.mark.parametrize("momentum", [0, 0.5])
def test_each_step_is_the_rate_times_the_stages_share_times_the_gradient(lab, backend, momentum):
    stages = [stage("multiply", other=2, learn=0.5), stage("add", other=1)]
    train(lab, stages, X[:1], X[:1], backend, steps=3, rate=0.1, momentum=momentum)
    weight, speed = 2, 0
    for _ in range(3):
        speed = momentum * speed + np.mean(2 * (weight * X[0] + 1 - X[0]) * X[0])
        weight -= 0.1 * 0.5 * speed
    assert read(lab, "net.h5", "stages/0/other") == pytest.approx(weight, rel=1e-5)
    assert read(lab, "net.h5", "stages/1/other") == 1


def test_descent_finds_a_lopsided_kernel_and_the_file_stands_alone(lab, backend):
    kernel, gain = normal(3, 3, seed=2), 1 + normal(12, 17) / 10
    target = np.array([signal.correlate2d(x * gain, kernel, "same") + 0.7 for x in X])
    stages = [stage("multiply", other=gain), stage("correlate")]
    train(lab, stages, target, backend=backend, steps=60, rate=0.2)
    assert_allclose(read(lab, "net.h5", "stages/1/weights")[0, 0], kernel, atol=1e-4)
    (lab.folder / "other0.h5").unlink()
    (lab.folder / "net.h5").rename(lab.folder / "moved.h5")
    assert_allclose(run(lab, X, stage("network", file="moved.h5")), target, atol=1e-3)


@pytest.mark.parametrize("method", ["descent", "evolution"])
def test_the_seed_decides_and_the_threads_do_not(lab, method):
    def weights(threads, seed):
        stages = [stage("correlate", channels=40), stage("relu"), stage("correlate")]
        more = {"batch": 40} if method == "descent" else {"population": 10}
        name = job(lab, stages, X, method=method, steps=3, seed=seed, **more)
        lab.run("train", name, "--overwrite", f"--set=compute.threads={threads}")
        return read(lab, "net.h5", "stages/0/weights")

    assert_array_equal(weights(1, 1), weights(3, 1))
    assert not np.array_equal(weights(1, 1), weights(1, 2))


def test_evolution_trains_a_dense_net(lab):
    x = normal(200, 1, 4)
    target = (x[..., :2] > x[..., 2:]).astype("f4")
    stages = [stage("dense", outputs=4), stage("leaky_relu"), stage("dense", outputs=2)]
    train(lab, [*stages, stage("sigmoid")], target, x, method="evolution", steps=150, batch=64)
    assert np.mean(run(lab, x, NETWORK).round() == target) > 0.95


def test_evolution_finds_settings_and_keeps_whole_numbers_whole(lab):
    target = ndimage.gaussian_filter(X, (0, 1.3, 1.3))
    taps = stage("correlate", weights=[[0, 0, 1]], dilation={"from": 1, "to": 5})
    target = np.pad(target, [(0, 0), (0, 0), (0, 2)])[..., 2:]
    stages = [stage("blur", sigma={"from": 0.5, "to": 4}), taps]
    printed = train(lab, stages, target, method="evolution", steps=15, population=40).stdout
    assert "stages.1.dilation = 2\n" in printed
    assert_allclose(run(lab, X, NETWORK), target, atol=0.01)


def test_a_network_serves_under_preprocess_if_it_keeps_the_shape(lab):
    train(lab, [stage("correlate", radius=0)], -X, steps=100, rate=0.2)
    plain = lab.index(preprocess=[])
    lab.write_scan(-lab.patterns, (3, 4))
    assert_allclose(lab.index(preprocess=[NETWORK])["score"], plain["score"], atol=1e-4)

    train(lab, [stage("dense")], X[:, :1, :1], steps=1)
    message = lab.refusal("index", "run.toml", "--overwrite", preprocess=[NETWORK])
    assert "preprocess.0" in message and "204 x 1" in message and "26 x 33" in message


@pytest.mark.parametrize(
    ("stages", "target", "settings", "parts"),
    [
        ([stage("relu")], X, {}, ["nothing to learn"]),
        ([stage("correlate")], X[1:], {}, ["39 x 12 x 17", "40 x 12 x 17"]),
        ([stage("correlate", channels=2)], X, {}, ["2 channels of 12 x 17", "are 12 x 17"]),
        ([stage("correlate"), stage("equalize")], X, {}, ["stages.1 has no gradient"]),
        ([stage("blur", sigma={"from": 1, "to": 2})], X, {}, ["only evolution"]),
        ([stage("blur", sigma={"from": 0, "to": 2})], X, {}, ["sigma is 0"]),
        ([stage("min_pool", size=1, repeat={"from": 1, "to": 2})], X, {}, ["changes the shape"]),
        ([stage("correlate")], X, {"rate": 100}, ["lower train.rate"]),
        ([stage("correlate")], X, {"population": 50}, ["other train.method"]),
        ([stage("correlate")], np.where(X > 3, np.nan, X), {}, ["of the target", "not finite"]),
    ],
)
def test_what_cannot_be_trained_is_refused(lab, stages, target, settings, parts):
    message = lab.refusal("train", job(lab, stages, target, **settings))
    assert all(part in message for part in parts), message
