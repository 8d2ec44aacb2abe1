"""A house rule: checkers on a small board, with flying kings, in which nobody has to capture.

selfplay train examples/house_rule.py
"""

from selfplay.kit import Draughts


class Relaxed(Draughts):
    name = "relaxed"
    size = 6
    flying_kings = True
    compulsory = "none"
