"""The description that TensorBoard shows beside each chart."""

# A key is a whole tag, or the part before its slash.
DESCRIPTIONS = {
    "progress/elo": "The champion's Elo rating, from games against its own ancestors. Generation 0 is rated 0. The run "
    "is still improving for as long as this rises. The Custom Scalars tab draws it inside its interval.",
    "progress/rating": "The champion's rating, looking one move ahead, against mcts. With 2^k rollouts, mcts is rated "
    "100 k. Its height can be compared between runs of one game. The Custom Scalars tab draws it inside its interval.",
    "progress_interval": "One end of a rating's 95% interval. The Custom Scalars tab draws it around the rating.",
    "by_games": "The curve of this name under progress, with the number of training games as the step.",
    "by_seconds": "The curve of this name under progress, with the seconds of training as the step.",
    "run/games": "The training games played so far.",
    "run/seconds": "The seconds of training so far, without start-up and without pauses between invocations.",
    "score": "The champion's share of the points against this fixed baseline. A win counts 1 and a draw 1/2.",
    "elo": "The champion's lead in Elo over this fixed baseline. It says little once the score is near 1.",
    "score_interval": "One end of a score's 95% interval. The Custom Scalars tab draws it around the score.",
    "elo_interval": "One end of an Elo lead's 95% interval. The Custom Scalars tab draws it around the lead.",
    "exact/optimal_share": "The share of critical positions in which the champion's move keeps the exact value.",
    "exact/separation": "How often the champion's evaluation orders two positions as their exact values do.",
    "exact/losses_to_perfect": "The games that the champion lost to the perfect player, of 20.",
    "exact_material": "The figure of the same name under exact, for the player material, to compare with.",
    "games/draw_rate": "The share of this generation's training games that were drawn.",
    "games/length": "The mean length of a training game, in plies.",
    "games/per_second": "Training games per second. The time spent on learning counts too.",
    "title/crowned_in": "The generation in which the present champion was promoted.",
    "learning/loss": "The mean cross-entropy during this generation's gradient steps; 0 is a perfect fit.",
    "learning/rate": "The learning rate, after annealing. In a population, that of the parent.",
    "learning/weight_decay": "The parent's weight decay, which selection has chosen.",
    "learning/trace_decay": "The parent's lambda, which selection has chosen.",
    "design": "This gene of the parent, which selection has chosen.",
    "population/rivals": "The members that have another model or width than the parent.",
    "family_tree": "The design that led in each round, with the children and the rivals that were tried.",
    "population/fitness_spread": "The best member's result less the worst member's, in this generation's games.",
    "population/mutation_size": "The typical standard deviation of the noise that is added to a child's weights.",
    "population/mean_mutation_size": "The mean mutation size. Unlike the median, it shows when some grow very large.",
    "population/mean_absolute_weight": "The mean size of the parents' weights. It keeps growing if they only drift.",
    "population/learned_spread": "The standard deviation, in men, of what the best parent adds to the piece sum. "
    "If it grows while the score falls, it is mostly noise.",
    "population/children_surviving": "The share of the newest children that survived selection; 1 if there were none.",
    "population/mean_lead": "The mean gap between the scores of a mutant and of its mirror image.",
    "population/successes": "The share of this generation's mutants that won their match.",
    "population/match_games": "The games in each match between the network and a mutant.",
    "population/output_size": "The mean of |tanh(score)| over the positions played. Near 1, the network is saturated.",
    "population/king_value": "The value of a king in men, averaged over the parents.",
    "options": "The value of this option so far: the moving average that tuning will report.",
    "coefficients": "The weight of this term of Samuel's polynomial, in men.",
    "samuel/alpha_score": "The score of Alpha, which learns, against Beta, which does not.",
    "samuel/black_marks": "The matches that Alpha has lost. At three, its leading term is set to zero.",
    "samuel/delta": "The mean gap between Alpha's score for a position and the value that its next search found.",
    "book/coefficient": "Samuel's (L - H) / (L + H), where L and H count the moves rated below and above the master's.",
    "book/first_choice_share": "The share of held-out positions in which the master's move is rated highest.",
    "piece_values": "How far the champion's score falls when a piece is taken off a square, averaged over its games.",
}


def description_of(tag: str) -> str:
    """Return the description of the chart with this tag, or an empty string if it has none."""
    return DESCRIPTIONS.get(tag) or DESCRIPTIONS.get(tag.partition("/")[0], "")
