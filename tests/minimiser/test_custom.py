"""Users' own losses, against NIST's certified fits, the built-in losses and closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy import exp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats

import momlib
from momlib import Loss, erm

NIST = json.loads(Path(__file__).with_name("nist.json").read_text())
MODELS = {
    "Misra1a": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "BoxBOD": lambda b, x: b[0] * (1 - exp(-b[1] * x)),
    "Thurber": lambda b, x: np.polyval(b[3::-1], x) / np.polyval([*b[:3:-1], 1], x),
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Lanczos1": lambda b, x: exp(-np.outer(x, b[1::2])) @ b[::2],
}
BY_HAND = {
    "squared": lambda b, X, y: (y - X @ b) ** 2,
    "logistic": lambda b, X, y: np.logaddexp(0, X @ b) - y * (X @ b),
    "poisson": lambda b, X, y: exp(X @ b) - y * (X @ b),
}
squared = BY_HAND["squared"]
SAMPLE = np.random.default_rng(0).gamma(3, 2, 301)
ZEROS = np.zeros(3)


def squares_of(model):
    return lambda b, x, y: (y - model(b, x)) ** 2


def assert_same_fit(fit, truth, rtol=1e-6):
    assert fit.converged
    assert_allclose(fit.params, truth.params, rtol)
    assert_allclose(fit.bse, truth.bse, rtol)
    assert_allclose(fit.optimism, truth.optimism, rtol)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("start", [0, 1])
def test_nist_to_seven_digits(name, start):
    data = NIST[name]
    fit = erm(squares_of(MODELS[name]), data["x"], data["y"], start=data["starts"][start])
    assert_allclose(fit.params, data["certified"], rtol=1e-7)


@pytest.mark.parametrize("start", [[0, 0], [1, 0], [500, 1e-4]])
def test_misra_has_the_sandwich_of_its_exact_derivatives(start):
    x, y, (a, b) = (np.array(NIST["Misra1a"][key]) for key in ("x", "y", "certified"))
    fit = erm(squares_of(MODELS["Misra1a"]), x, y, start=start, cov_type="HC0")
    decay = exp(-b * x)
    errors, slopes = a * (1 - decay) - y, np.column_stack([1 - decay, a * x * decay])
    mixed = errors @ (x * decay)
    k = 2 * (slopes.T @ slopes + [[0, mixed], [mixed, -a * errors @ (x**2 * decay)]]) / len(y)
    scores = 2 * errors[:, None] * slopes
    influences = np.linalg.solve(k, scores.T) / len(y)
    assert_allclose(fit.params, [a, b], rtol=1e-7)
    assert_allclose(fit.hessian, k, rtol=1e-6)
    assert_allclose(fit.scores, scores, rtol=1e-4)
    assert_allclose(fit.cov_params(), influences @ influences.T, rtol=1e-6)


@given(st.sampled_from(list(BY_HAND)), st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_equals_the_built_in_loss_in_any_units(draw, loss, powers):
    X, y = draw(loss)
    X *= 10.0 ** np.array(powers)
    assert_same_fit(erm(BY_HAND[loss], X, y, start=ZEROS), erm(loss, X, y, cov_type="HC1"))


@pytest.mark.parametrize("loss", BY_HAND)
def test_a_huge_offset_in_x(draw, loss):
    X, y = draw(loss)
    X[:, 1] = 1.6e9 + 3600 * np.arange(300)
    assert_same_fit(erm(BY_HAND[loss], X, y, start=ZEROS), erm(loss, X, y, cov_type="HC1"))


@pytest.mark.parametrize(("shift", "unit", "constant"), [(1e9, 1, 0), (0, 1e-12, 0), (0, 1, -1e6)])
def test_odd_units_of_y_and_of_the_loss(draw, shift, unit, constant):
    X, y = draw("squared")
    y = y * unit + shift
    fit = erm(lambda *a: squared(*a) + constant, X, y, start=ZEROS)
    assert_same_fit(fit, erm("squared", X, y, cov_type="HC1"), rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_gamma_likelihood_which_is_nan_outside_its_domain(unit):
    y = SAMPLE * unit
    fit = erm(lambda p, X, y: -stats.gamma.logpdf(y, p[0], scale=p[1]), None, y, start=[1, 1])
    a, _, scale = stats.gamma.fit(y, floc=0)
    k = [[special.polygamma(1, a), 1], [1, a]]  # in (shape, log scale)
    scores = [special.digamma(a) - np.log(y / scale), a - y / scale]
    assert_allclose(fit.params, [a, scale], rtol=1e-7)
    errors = np.linalg.norm(np.linalg.solve(k, scores), axis=1) / len(y) * [1, scale]
    assert_allclose(fit.bse, errors * np.sqrt(301 / 299), rtol=1e-6)


def test_weibull_likelihood():
    def weibull(p, X, y):
        return (y / p[1]) ** p[0] - np.log(p[0] / y) - p[0] * np.log(y / p[1])

    y, logs = SAMPLE * 1e5, np.log(SAMPLE)
    shape = optimize.brentq(lambda c: np.average(logs, weights=y**c) - logs.mean() - 1 / c, 1, 9)
    expected = [shape, np.mean(y**shape) ** (1 / shape)]
    assert_allclose(erm(weibull, None, y, start=[1, 1]).params, expected, rtol=1e-7)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("model", "truth", "span"),
    [
        (lambda b, x: b[0] / (1 + exp(-b[2] * (x - b[1]))), [5e6, 50, 0.1], 100),
        (lambda b, x: b[0] * x / (b[1] + x), [3e4, 2e-6], 1e-5),
        (lambda b, x: b[0] * exp(-b[1] * x), [3e8, 0.3], 10),
    ],
    ids=["growth", "Michaelis–Menten", "decay"],
)
def test_curves_from_a_careless_start(model, truth, span, start):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, span, 100)
    y = model(truth, x) + 0.02 * truth[0] * rng.standard_normal(100)
    best = optimize.least_squares(
        lambda u: model(u * truth, x) - y, np.ones(len(truth)), xtol=1e-14, ftol=1e-14
    )
    fit = erm(squares_of(model), x, y, start=np.full(len(truth), start))
    assert_allclose(fit.params, best.x * truth, rtol=1e-6)


def test_huber_loss_whose_second_derivative_jumps(draw):
    X, y = draw("squared")
    fit = erm(lambda b, X, y: special.huber(1, y - X @ b), X, y, start=ZEROS, cov_type="HC0")
    errors = X @ fit.params - y
    scores, inside = X * errors.clip(-1, 1)[:, None], X[np.abs(errors) < 1]
    assert_allclose(scores.mean(axis=0), 0, atol=1e-7)
    expected = np.linalg.norm(np.linalg.solve(inside.T @ inside, scores.T), axis=1)
    assert_allclose(fit.bse, expected, rtol=1e-4)


@pytest.mark.parametrize("truth", [[0, 2, 0], [7, 0, 0], [0, 0, 0]])
def test_an_exact_fit(draw, truth):
    X, _ = draw("squared")
    fit = erm(squared, X, X @ truth, start=np.ones(3))
    assert_allclose([*fit.params, *fit.bse], [*truth, 0, 0, 0], atol=1e-12)


def test_a_nearly_exact_fit_keeps_its_tiny_errors(draw):
    X, y = draw("squared")
    y = 7 + 1e-9 * y
    assert_allclose(
        erm(squared, X, y, start=ZEROS).bse, erm("squared", X, y, cov_type="HC1").bse, 1e-3
    )


def test_a_start_on_a_maximum_is_left():
    fit = erm(lambda b, X, y: (y - b**2) ** 2, None, SAMPLE, start=0)
    assert_allclose(fit.params**2, SAMPLE.mean())


def test_y_may_have_several_columns(draw):
    y = draw("squared")[0][:, 1:]
    fit = erm(lambda b, X, y: ((y - b) ** 2).sum(axis=1), None, y, start=[0, 0])
    assert_allclose(fit.cov_params(), np.cov(y.T) * 299 / 298 / 300, rtol=1e-7)


def gradient(b, X, y):
    return 2 * X * (X @ b - y)[:, None]


@pytest.mark.parametrize(
    "hessian",
    [None, lambda b, X, y: 2 * X.T @ X / 300, lambda b, X, y: 2 * X[:, None] * X[..., None]],
)
def test_given_derivatives(draw, hessian):
    X, y = draw("squared")
    fit = erm(Loss(squared, gradient, hessian), X, y, start=ZEROS)
    assert_same_fit(fit, erm("squared", X, y, cov_type="HC1"), rtol=1e-11)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (Loss(squared, lambda *a: gradient(*a) / 2), "gradient disagrees"),
        (Loss(squared, lambda *a: -gradient(*a)), "gradient disagrees"),
        (Loss(squared, lambda *a: gradient(*a).mean(axis=0)), "gradient must return one entry"),
        (Loss(squared, hessian=lambda b, X, y: 2 * X.T @ X), "hessian disagrees"),
        (lambda *a: squared(*a).mean(), r"one entry for each row, with shape \(300,\)"),
        (lambda b, X, y: (y - X[:, :1] * b[0]) ** 2, r"returned shape \(300, 300\)"),
        (lambda b, X, y: np.log(b[0]) + y, "not finite at start"),
        (lambda b, X, y: y + 1j, "real numbers"),
        (lambda b, X, y: np.square(y, out=y), "read-only"),
    ],
)
def test_a_faulty_loss_is_refused(draw, loss, message):
    with pytest.raises(ValueError, match=message):
        erm(loss, *draw("squared"), start=ZEROS)


@pytest.mark.parametrize("bound", [(None, 0.1), (0.1, 0.1), (2, 3)])
@pytest.mark.parametrize("loss", BY_HAND)
def test_bounds_agree_with_the_built_in_loss_and_are_never_crossed(draw, loss, bound):
    def guarded(b, X, y):
        assert (bound[0] or -np.inf) <= b[1] <= bound[1]
        return BY_HAND[loss](b, X, y)

    X, y = draw(loss)
    bounds = [(None, None), bound, (-9, 9)]
    with pytest.warns(momlib.BoundaryWarning, match="parameter 1,"):
        fits = [
            erm(kind, X, y, start=ZEROS, bounds=bounds, cov_type="HC1") for kind in (guarded, loss)
        ]
    assert_same_fit(*fits)
    assert np.isnan(fits[0].bse[1])


def test_a_minimum_close_to_its_bound_keeps_its_error():
    y = SAMPLE - SAMPLE.mean() + 1e-4
    fit = erm(lambda b, X, y: (y - b) ** 2, None, y, start=0, bounds=[(0, None)])
    assert_allclose([*fit.params, *fit.bse], [1e-4, y.std(ddof=1) / np.sqrt(301)], rtol=1e-4)


@pytest.mark.parametrize("start", [0, 1, -1000])
@pytest.mark.parametrize(
    "loss",
    [
        lambda b, X, y: b**4 + 0 * y,
        lambda b, X, y: b**4 + y,
        lambda b, X, y: b**4 - b * (y - y.mean()),
    ],
)
def test_a_quartic_minimum_is_flat(loss, start):
    with pytest.warns(momlib.FlatMinimumWarning):
        fit = erm(loss, None, SAMPLE, start=start)
    assert abs(fit.params[0]) < 0.01
    assert np.isnan([*fit.bse, fit.optimism]).all()


@pytest.mark.parametrize("centre", [0, 3, -1e6])
@pytest.mark.parametrize("d", [1, 2])
def test_a_quartic_is_flat_wherever_it_lies_and_from_any_start(centre, d):
    for start in np.random.default_rng(0).normal(size=(4, d)):
        with pytest.warns(momlib.FlatMinimumWarning):
            fit = erm(lambda b, X, y: np.sum((b - centre) ** 4) + 0 * y, None, SAMPLE, start=start)
        assert_allclose(fit.params, centre, atol=1e-6)


@pytest.mark.parametrize(
    ("slope", "flat"),
    [(lambda a, b: a * b, "s 1, 2"), (lambda a, b: a + b, "s 1, 2"), (lambda a, b: a, " 2")],
)
@pytest.mark.parametrize("start", [0, 1])
def test_only_the_parameters_that_are_not_identified_lose_their_errors(draw, slope, flat, start):
    X, y = draw("squared", d=2)
    with pytest.warns(momlib.FlatMinimumWarning, match=f"parameter{flat},"):
        fit = erm(lambda b, X, y: squared([b[0], slope(*b[1:])], X, y), X, y, start=ZEROS + start)
    truth = erm("squared", X, y, cov_type="HC1")
    assert_allclose([fit.params[0], slope(*fit.params[1:])], truth.params, rtol=1e-6)
    assert_allclose(fit.bse[::2], [truth.bse[0], np.nan], rtol=1e-5)


@pytest.mark.parametrize("n", [51, 1000])
@pytest.mark.parametrize("level", [0.5, 0.9])
def test_a_kinked_loss_gets_its_estimate_but_no_error_bar(draw, n, level):
    def pinball(b, X, y):
        return (y - X @ b) * (level - (y < X @ b))

    X, y = draw("squared", n)
    with pytest.warns(momlib.ConvergenceWarning, match="kink"):
        fit = erm(pinball, X, y, start=ZEROS)
    assert np.isnan(fit.bse).all()
    dual = optimize.linprog(-y, A_eq=X.T, b_eq=ZEROS, bounds=(level - 1, level))
    assert_allclose(fit.risk, -dual.fun / n, rtol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_thousands_of_small_kinks_are_not_taken_for_a_flat_minimum(draw, seed):
    X, y = draw("squared", 3001, d=2, seed=seed)
    with pytest.warns(momlib.ConvergenceWarning, match="kink"):
        erm(lambda b, X, y: np.abs(y - X @ b), X, y, start=[0, 0])


@pytest.mark.parametrize("seed", range(5))
def test_a_kink_that_is_rounded_far_below_the_noise_gets_no_small_error_bar(seed):
    rng = np.random.default_rng(seed)
    X = sm.add_constant(rng.standard_normal(500))
    y = 10_000 * (X @ [1, 2] + rng.standard_normal(500))
    with pytest.warns(momlib.ConvergenceWarning, match="kink"):
        fit = erm(lambda b, X, y: special.huber(1.345, y - X @ b), X, y, start=[0, 0])
    error_of_the_median = 10_000 * np.sqrt(np.pi / 2 / 500)
    assert not (fit.bse < error_of_the_median / 2).any()
    assert_allclose(fit.params, sm.QuantReg(y, X).fit().params, atol=error_of_the_median / 10)


@pytest.mark.parametrize("least", [1e-4, 1e-8])
@pytest.mark.parametrize("seed", range(4))
def test_a_minimum_on_a_bound_is_found_through_the_rounding_noise_of_the_loss(least, seed):
    def negative_binomial(b, X, y):
        mean, size = exp(X @ b[:2]), 1 / b[2]
        ways = special.gammaln(y + size) - special.gammaln(size)
        return -ways - size * np.log(size / (size + mean)) - y * np.log(mean / (size + mean))

    rng = np.random.default_rng(seed)
    X = sm.add_constant(rng.standard_normal(300))
    y = rng.binomial(10, special.expit(X @ [-0.3, 0.3]))  # less dispersed than Poisson's
    with pytest.warns(momlib.BoundaryWarning, match="parameter 2,"):
        fit = erm(negative_binomial, X, y, start=[0, 0, 1], bounds={2: (least, None)})
    assert fit.params[2] == least
    assert_allclose(fit.bse[:2], erm("poisson", X, y, cov_type="HC1").bse, rtol=1e-3)


def test_a_minimum_at_the_end_of_the_domain_gets_no_error_bar():
    with pytest.warns(momlib.ConvergenceWarning):
        fit = erm(lambda b, X, y: np.where(y <= b, np.log(b), np.inf), None, SAMPLE, start=100)
    assert_allclose([*fit.params, *fit.bse], [SAMPLE.max(), np.nan], rtol=1e-6)


@pytest.mark.parametrize("loss", ["logistic", "poisson"])
@pytest.mark.parametrize(("baseline", "names"), [(False, "parameter 2"), (True, "parameters 0, 2")])
def test_a_level_with_only_zeros_is_refused(draw, loss, baseline, names):
    X, y = draw(loss)
    y[:12] = 0
    X[:, 2] = (np.arange(300) < 12) ^ baseline
    with pytest.raises(ValueError, match=f"no finite minimiser.*{names}"):
        erm(BY_HAND[loss], X, y, start=ZEROS)


@pytest.mark.parametrize("loss", [lambda b, X, y: b * y, lambda b, X, y: -np.log(b) * y])
def test_a_risk_that_falls_for_ever_is_refused(loss):
    with pytest.raises(ValueError, match="no finite minimiser"):
        erm(loss, None, SAMPLE, start=1)


@pytest.mark.parametrize("groups", [None, np.arange(300) // 10])
def test_a_level_with_one_row_or_cluster_gets_no_error_bar(draw, groups):
    X, y = draw("squared")
    X[:, 2] = (np.arange(300) if groups is None else groups) == 3
    with pytest.warns(momlib.LeverageWarning, match="parameter 2 "):
        fits = [
            erm(kind, X, y, start=ZEROS, groups=groups, cov_type="HC1")
            for kind in (squared, "squared")
        ]
    assert_same_fit(*fits)
    assert_array_equal(np.isnan(fits[0].bse), [False, False, True])


@pytest.mark.parametrize("loss", BY_HAND)
def test_weights_and_clusters_agree_with_the_built_in_loss(draw, loss):
    X, y = draw(loss)
    options = {"weights": np.arange(300) % 4, "groups": np.arange(300) % 11}
    fit = erm(BY_HAND[loss], X, y, start=ZEROS, **options)
    truth = erm(loss, X, y, cov_type="HC1", **options)
    assert_same_fit(fit, truth)
    assert_allclose(fit.conf_int(), truth.conf_int(), atol=1e-6)
    assert_allclose(fit.scores, truth.scores, atol=1e-5)


def test_given_derivatives_are_weighted_too(draw):
    X, y = draw("squared")
    weights = np.arange(300) % 4
    loss = Loss(squared, gradient, lambda b, X, y: 2 * X[:, None] * X[..., None])
    truth = erm("squared", X, y, weights=weights, cov_type="HC1")
    assert_same_fit(erm(loss, X, y, start=ZEROS, weights=weights), truth, rtol=1e-10)
    of_the_mean = Loss(squared, hessian=lambda b, X, y: 2 * X.T @ X / 300)
    with pytest.raises(ValueError, match="hessian must return one entry for each row"):
        erm(of_the_mean, X, y, start=ZEROS, weights=weights)


def test_the_same_call_gives_the_same_bits_and_rounding_noise_moves_little(draw):
    X, y = draw("poisson")
    shaken = X * (1 + 1e-14 * np.random.default_rng(1).standard_normal(X.shape))
    first, again, moved = (erm(BY_HAND["poisson"], A, y, start=ZEROS) for A in (X, X, shaken))
    assert_array_equal(first.bse, again.bse)
    assert_same_fit(moved, first, rtol=1e-8)


def test_complete_separation_is_refused_when_the_losses_underflow():
    x = np.random.default_rng(0).normal(size=300)

    def logistic(params, X, y):
        return np.logaddexp(0, X @ params) - y * (X @ params)

    with pytest.raises(ValueError, match="no finite minimiser"):
        erm(logistic, np.column_stack([np.ones(300), x]), x > 0, start=[0, 0])
