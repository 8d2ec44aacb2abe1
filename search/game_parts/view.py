"""How people see a game's board, and how they make a move on it."""

import numpy as np

from search.diagram import Cell, Diagram, Gesture
from search.game_parts.inputs import GameInputs
from search.position import State


class GameView(GameInputs):
    """The part of a game that draws it. The defaults draw the network's inputs, which suits a simple board."""

    def board_text(self, state: State, side: int) -> str:
        """The board as text. This one suits a board that does not turn, and shows only whose each piece is."""
        diagram = GameView.diagram(self, state, side)
        marks = np.full((diagram.rows, diagram.columns), ".")
        for cell in diagram.cells:
            marks[cell.row, cell.column] = "." if cell.owner is None else self.sides[cell.owner][0]
        return "\n".join(" ".join(row) for row in marks)

    def diagram(self, state: State, side: int) -> Diagram:
        """The board for pictures. This one suits the same games as `board_text` does, and names its cells by number."""
        features = self.features(np.array([state], np.int64)).reshape(-1, len(self.squares))
        own, other = (half.sum(0) for half in np.array_split(features, 2))
        rows, columns = (np.max(self.squares, axis=0) + 1).tolist()
        cells = [
            Cell(str(index), row, column, side if own[index] else 1 - side if other[index] else None, label=str(index))
            for index, (row, column) in enumerate(self.squares)
        ]
        return Diagram("paper", rows, columns, cells)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """The ways to make a legal move by touching the diagram's cells. One with none gets a button."""
        return [(move,)] if any(cell.name == move for cell in self.diagram(state, side).cells) else []
