"""Critical values of the normal, t and chi-square distributions, and the price of a search."""

import math


def normal_cdf(score: float) -> float:
    return math.erfc(-score / math.sqrt(2)) / 2


def normal_density(score: float) -> float:
    return math.exp(-score * score / 2) / math.sqrt(2 * math.pi)


def normal_quantile(share: float) -> float:
    """By Newton's method; importing `statistics.NormalDist` costs more than a whole small comparison."""
    if share > 0.5:
        return -normal_quantile(1 - share)
    score = -math.sqrt(-2 * math.log(2 * share))
    for _ in range(6):
        # The logarithm of the distribution function is concave, so the steps never overshoot.
        below = normal_cdf(score)
        score -= math.log(below / share) * below / normal_density(score)
    return score


def t_critical(alpha: float, degrees: float) -> float:
    """The value that |t| exceeds with probability `alpha`, for 2 or more degrees of freedom.

    Hill's approximation (Algorithm 396, Communications of the ACM, 1970), with its one-letter names.
    """
    a = 1 / (degrees - 0.5)
    b = 48 / a**2
    c = ((20700 * a / b - 98) * a - 16) * a + 96.36
    d = ((94.5 / (b + c) - 3) / b + 1) * math.sqrt(a * math.pi / 2) * degrees
    y = math.pow(d * alpha, 2 / degrees)
    if y > 0.05 + a:
        x = normal_quantile(alpha / 2)
        if degrees < 5:
            c += 0.3 * (degrees - 4.5) * (x + 0.6)
        c += (((0.05 * d * x - 5) * x - 7) * x - 2) * x + b
        series = ((0.4 * x**2 + 6.3) * x**2 + 36) * x**2 + 94.5
        y = ((series / c - x**2 - 3) / b + 1) * x
        return math.sqrt(degrees * math.expm1(a * y * y))
    inner = ((degrees + 6) / (degrees * y) - 0.089 * d - 0.822) * (degrees + 2) * 3
    series = (1 / inner + 0.5 / (degrees + 4)) * y - 1
    return math.sqrt(degrees * (series * (degrees + 1) / (degrees + 2) + 1 / y))


def chi_square_critical(alpha: float, degrees: int) -> float:
    """By the Wilson-Hilferty approximation: the cube root of a chi-square is nearly normal."""
    variance = 2 / (9 * degrees)
    cube_root = 1 - variance - normal_quantile(alpha) * math.sqrt(variance)
    return degrees * cube_root**3


def alpha_per_cutoff(alpha: float, logit_span: float) -> float:
    """The level at which to test one cutoff so that the best of many passes with probability `alpha`.

    Neighbouring cutoffs share most of their data, so dividing by their number would be too strict.
    This is Miller and Siegmund's formula for a maximally selected statistic, where `logit_span` is the range
    of log(data before / data after) over the cutoffs. It assumes that every point is tried, which leaves
    a margin that percentiles need: they jump about from one cutoff to the next more than means do.
    """
    low, high = 1.0, 10.0
    while high - low > 1e-4:
        score = (low + high) / 2
        crossings = score * normal_density(score) * logit_span
        if 2 * normal_cdf(-score) + crossings > alpha:
            low = score
        else:
            high = score
    return 2 * normal_cdf(-high)
