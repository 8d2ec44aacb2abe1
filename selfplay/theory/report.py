"""All that is worked out for a matrix game, as JSON has it and as people read it."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from search.errors import SelfplayError
from search.matrix.cooperation import Lottery, best_correlated_equilibrium, lottery_payoffs, nash_bargain
from search.matrix.dominance import eliminate
from search.matrix.nash import extreme_equilibria
from search.matrix.normal_form import Mixture, NormalForm, Outcome
from selfplay.tables import table_text

MAX_LISTED = 100  # lines in a section of the text
MAX_SHOWN_OUTCOMES = 64

_SHORT_DENOMINATOR = 1_000


def analyse(game: NormalForm, profile: Sequence[Mixture] | None = None) -> dict[str, Any]:
    report: dict[str, Any] = {"title": game.title, "players": game.players, "strategy_names": game.strategies}
    if profile is not None:
        report["profile"] = _profile(game, profile)
    pure, safety = game.pure_equilibria(), game.safety_values()
    try:
        report |= {"equilibria": [_profile(game, each) for each in extreme_equilibria(game)], "refused": None}
    except SelfplayError as error:
        listed = [
            {"strategies": _floats(game.as_profile(each)), "payoffs": _outcome(game, each)["payoffs"]} for each in pure
        ]
        report |= {"equilibria": listed, "refused": str(error)}
    return report | {
        "safety_values": safety,
        "pure_equilibria": [_outcome(game, each) for each in pure],
        "pareto_optimal": [_outcome(game, each) for each in game.pareto_optimal()],
        "strict_dominance": _dominance(game, weak=False),
        "weak_dominance": _dominance(game, weak=True),
        "correlated_equilibrium": _lottery(game, best_correlated_equilibrium(game)),
        "bargaining": _lottery(game, nash_bargain(game, safety)) if len(game.players) == 2 else None,
    }


def _floats(rows: Sequence[Sequence[Fraction]]) -> list[list[float]]:
    return [list(map(float, row)) for row in rows]


def _profile(game: NormalForm, profile: Sequence[Mixture]) -> dict[str, Any]:
    return {"payoffs": list(map(float, game.expected_payoffs(profile))), "strategies": _floats(profile)}


def _outcome(game: NormalForm, outcome: Outcome) -> dict[str, Any]:
    names = [names[chosen] for names, chosen in zip(game.strategies, outcome, strict=True)]
    return {"outcome": names, "payoffs": game.pays(outcome).astype(float).tolist()}


def _lottery(game: NormalForm, lottery: Lottery) -> dict[str, Any]:
    draws = [_outcome(game, outcome) | {"chance": chance} for outcome, chance in lottery.items()]
    return {"payoffs": lottery_payoffs(game, lottery), "lottery": draws}


def _dominance(game: NormalForm, weak: bool) -> dict[str, Any]:
    left, fallen = eliminate(game, weak=weak)
    eliminated = [
        {"round": each.round, "player": game.players[each.player], "strategy": names[each.strategy]}
        | {"by": {names[strategy]: chance for strategy, chance in each.by.items()}}
        for each in fallen
        for names in [game.strategies[each.player]]
    ]
    remaining = [[names[strategy] for strategy in own] for names, own in zip(game.strategies, left, strict=True)]
    return {"remaining": remaining, "eliminated": eliminated}


def report_text(game: NormalForm, report: Mapping[str, Any]) -> str:
    lines = [game.title] if game.title else []
    if len(game.shape) == 2 and game.payoffs[0].size <= MAX_SHOWN_OUTCOMES:
        rows = ([name, *map(_numbers, game.payoffs[:, row].T)] for row, name in enumerate(game.strategies[0]))
        lines += table_text([" \\ ".join(game.players), *game.strategies[1]], rows, text_columns=(0,)).split("\n")
    else:
        lines += [", ".join(f"{name} has {n} strategies" for name, n in zip(game.players, game.shape, strict=True))]
    for heading, items in _sections(game, report):
        more = [f"and {len(items) - MAX_LISTED:,} more; --json lists them"] if len(items) > MAX_LISTED else []
        lines += ["", heading, *(f"  {item}" for item in items[:MAX_LISTED] + more or ["none"])]
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)


def _sections(game: NormalForm, report: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    def profile(entry: Mapping[str, Any]) -> str:
        mixtures = (dict(zip(*pair, strict=True)) for pair in zip(game.strategies, entry["strategies"], strict=True))
        return f"{'  v  '.join(map(_mixture, mixtures))}   pays {_numbers(entry['payoffs'])}"

    def outcome(entry: Mapping[str, Any]) -> str:
        return f"{'  v  '.join(entry['outcome'])}   pays {_numbers(entry['payoffs'])}"

    if "profile" in report:
        yield "Your profile", [profile(report["profile"])]
    yield "Safety values", [_numbers(report["safety_values"])]
    for kind in ("strict", "weak"):
        fallen = report[f"{kind}_dominance"]["eliminated"]
        steps = [f"round {e['round']}: {e['strategy']} of {e['player']}, by {_mixture(e['by'])}" for e in fallen]
        yield f"{kind.title()}ly dominated strategies", steps
    kind = f"Pure Nash equilibria ({report['refused']})" if report["refused"] else "Extreme Nash equilibria"
    yield f"{kind}: {len(report['equilibria']):,}", list(map(profile, report["equilibria"]))
    yield "Pareto-optimal outcomes", list(map(outcome, report["pareto_optimal"]))
    lotteries = {
        "correlated_equilibrium": "The correlated equilibrium of greatest total",
        "bargaining": "Nash's bargain",
    }
    for key, name in lotteries.items():
        if report[key]:
            draws = [f"{_numbers([each['chance']])} of the time: {outcome(each)}" for each in report[key]["lottery"]]
            yield f"{name} pays {_numbers(report[key]['payoffs'])}", draws


def _mixture(chances: Mapping[str, float]) -> str:
    played = {name: chance for name, chance in chances.items() if chance}
    return " + ".join(name if len(played) == 1 else f"{_numbers([chance])} [{name}]" for name, chance in played.items())


def _numbers(values: Sequence[float]) -> str:
    """As fractions where those are short."""

    def written(value: float) -> str:
        near = Fraction(value).limit_denominator(_SHORT_DENOMINATOR)
        return str(near) if abs(near - Fraction(value)) < 1e-12 and abs(value) < 1e9 else f"{float(value):.6g}"

    return ", ".join(map(written, values))
