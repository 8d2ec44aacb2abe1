import math

import numpy as np
import pytest

from selfplay.matches.sprt import Sprt
from selfplay.matches.statistics import PAIR_SCORES, elo, expected_score, mean_score, score_interval, superiority


def elo_interval(pairs):
    return [elo(score) for score in score_interval(pairs)]


@pytest.mark.parametrize(
    ("pairs", "expected", "margin"), [((34, 54, 63, 64, 75), 55.58, 27.65), ((332, 433, 498, 333, 334), -8.64, 10.33)]
)
def test_fastchess_figures(pairs, expected, margin):
    low, high = elo_interval(pairs)
    assert elo(mean_score(pairs)) == pytest.approx(expected, abs=0.005)
    assert (high - low) / 2 == pytest.approx(margin, abs=0.05)


@pytest.mark.parametrize(
    ("pairs", "bounds", "ratio"),
    [
        ((223, 9863, 21279, 10037, 246), (0.5, 2.5), -3.07),
        ((0, 0, 0, 0, 3), (0, 10), 0.085),
        ((0, 0, 10, 0, 0), (0, 10), -0.292),
    ],
)
def test_likelihoods_give_the_published_ratios(pairs, bounds, ratio):
    """The first is from fastchess. The others by hand, with s the score at 10 Elo: 3 ln(2s), and 10 ln(2 - 2s)."""
    assert Sprt(*bounds).judge(pairs).llr == pytest.approx(ratio, rel=0.01)


def test_the_likelihood_of_superiority():
    assert superiority((332, 433, 498, 333, 334)) == pytest.approx(0.0505, abs=0.0002)  # fastchess, by the normal law
    assert superiority((0, 0, 5, 0, 0)) == 0.5
    assert 0.5 < superiority((0, 0, 0, 0, 1)) < 0.95 < superiority((0, 0, 0, 0, 5)) < 1


@pytest.mark.parametrize(("tests", "least"), [(150, 0.01), pytest.param(2_000, 0.03, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("true_elo", "wrong"), [(0, "H1"), (80, "H0")])
def test_sequential_tests_keep_their_error_rates(true_elo, wrong, tests, least, seed):
    test, rng, errors = Sprt(0, 80, alpha=0.1, beta=0.1), np.random.default_rng(seed), 0
    win = expected_score(true_elo) - 0.2  # and two games in five are drawn
    for _ in range(tests):
        pairs, accepted = [0] * 5, None
        while accepted is None:
            pairs[rng.choice(3, 2, p=[0.6 - win, 0.4, win]).sum()] += 1
            accepted = test.judge(pairs).accepted
        errors += accepted == wrong
    assert least < errors / tests < 0.1 + 3 * math.sqrt(0.1 * 0.9 / tests)


def test_a_sweep_has_one_finite_bound():
    low, high = elo_interval((0, 0, 0, 0, 10))
    assert 0 < low < high == math.inf
    assert elo_interval((10, 0, 0, 0, 0)) == [-math.inf, pytest.approx(-low)]


def test_all_draws_leave_doubt():
    low, high = elo_interval((0, 0, 5, 0, 0))
    assert low < -50 < 50 < high


@pytest.mark.slow
@pytest.mark.parametrize("chances", [(0.1, 0.2, 0.3, 0.25, 0.15), (0.0, 0.01, 0.04, 0.2, 0.75)])
def test_intervals_cover(chances, seed):
    true = np.dot(chances, PAIR_SCORES)
    intervals = [score_interval(pairs) for pairs in np.random.default_rng(seed).multinomial(50, chances, 600)]
    assert 0.92 <= np.mean([low <= true <= high for low, high in intervals]) <= 0.995
