"""A match's result as text for people."""

from selfplay.matches.result import MatchResult
from selfplay.matches.sprt import Verdict


def match_text(result: MatchResult, names: tuple[str, str] | None = None) -> str:
    """Return the counts, the score, the Elo and any verdict of a sequential test, on several lines."""
    first, second = names or result.players
    adjudicated = f"; {result.adjudicated} adjudicated" if result.adjudicated else ""
    forfeited = f"; {len(result.forfeits)} forfeited" if result.forfeits else ""
    lines = [
        f"{first} against {second}: {result.games:,} games of {result.game}, {result.distinct_games:,} distinct",
        f"  wins {result.wins}, draws {result.draws}, losses {result.losses}{adjudicated}{forfeited}",
        f"  pairs that gave 0, 1/2, 1, 3/2 and 2 points: {', '.join(map(str, result.pairs))}",
        f"  score {result.score:.3f}  (95% interval {result.score_low:.3f} to {result.score_high:.3f})",
        f"  Elo   {result.elo:+z.0f}  (95% interval {result.elo_low:+z.0f} to {result.elo_high:+z.0f})",
        f"  likelihood of superiority {result.los:.1%}",
        f"  by side: the first won {result.first_side_wins} and the second {result.second_side_wins}, "
        f"so the first scores {result.first_side_score:.3f}; {result.draw_rate:.0%} drawn",
        f"  length: {result.mean_length:.1f} plies on average, from {result.shortest} to {result.longest}",
    ]
    if result.max_payoff > 1:
        interval = f"95% interval {result.points_low:+z.3f} to {result.points_high:+z.3f}"
        lines.insert(4, f"  points a game {result.points_per_game:+z.3f}  ({interval})")
    return "\n".join(lines if result.sprt is None else [*lines, _verdict_text(result.sprt)])


def _verdict_text(verdict: Verdict) -> str:
    null, alternative = f"{verdict.elo0:+g}", f"{verdict.elo1:+g}"
    finding = {
        "H0": f"H0 accepted: {null} Elo fits better than {alternative}",
        "H1": f"H1 accepted: {alternative} Elo fits better than {null}",
        None: f"undecided between {null} and {alternative} Elo",
    }[verdict.accepted]
    return f"  SPRT  {finding}  (LLR {verdict.llr:.2f}, bounds {verdict.lower:.2f} and {verdict.upper:.2f})"
