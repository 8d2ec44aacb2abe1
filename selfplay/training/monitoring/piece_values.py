"""A picture of what each piece is worth to a model on each square."""

import io

import numpy as np
import torch

from models.model import Model

MAX_DRAWN_PIECES = 16  # a game with more kinds counts seeds or stacks, which this picture does not suit
MIN_SIGHTINGS = 5  # a piece seen less often on a square gets no value there


def can_draw(model: Model) -> bool:
    """Say whether the picture suits a model. `conv` is too slow in torch, and a lifted piece would spoil its inputs."""
    return len(model.game.pieces) <= MAX_DRAWN_PIECES and not model.takes_derived_inputs


def piece_values(model: Model, features: np.ndarray) -> np.ndarray:
    """Return each piece's value on each square: the mean drop in the model's score when that piece is removed.

    The mean is over the rows of `features` that have the piece there, and another of its side: no network has seen a
    side without pieces in a game of captures. It is NaN if there are too few such rows.
    """
    values, liftable = np.full(features.shape[1], np.nan), features.astype(bool)
    for owner in ("own ", "opposing "):
        is_its = np.repeat([piece.startswith(owner) for piece in model.game.pieces], len(model.game.squares))
        liftable[:, is_its] &= features[:, is_its].sum(axis=1, keepdims=True) > 1
    with torch.no_grad():
        before = model(rows := torch.from_numpy(features).float())
        for feature in np.flatnonzero(liftable.sum(axis=0) >= MIN_SIGHTINGS):
            has_piece = torch.from_numpy(liftable[:, feature].copy())
            positions = rows[has_piece]
            positions[:, feature] = 0
            values[feature] = (before[has_piece] - model(positions)).mean().item()
    return values.reshape(len(model.game.pieces), -1)


def draw_piece_values(model: Model, features: np.ndarray) -> bytes:
    """Return a PNG image with one heat map of the board for each kind of piece."""
    from matplotlib.figure import Figure  # slow to import, and not needed for the first games

    game, values = model.game, piece_values(model, features)
    rows, columns = np.array(game.squares).T
    limit = float(np.nanmax(np.abs(values), initial=1e-6))
    across = min(len(game.pieces), 2)
    down = -(-len(game.pieces) // across)
    figure = Figure(figsize=(3.6 * across, 3.7 * down + 0.4), dpi=100)
    figure.subplots_adjust(0.02, 0.02, 0.98, 1 - 0.75 / figure.get_figheight(), 0.06, 0.14)
    figure.suptitle("What each piece adds to the score of the side to move")
    for index, (piece, square_values) in enumerate(zip(game.pieces, values, strict=True)):
        board = np.full((rows.max() + 1, columns.max() + 1), np.nan)
        board[rows, columns] = square_values
        axes = figure.add_subplot(down, across, index + 1, xticks=[], yticks=[], facecolor="0.93")
        axes.imshow(board, cmap="RdBu", vmin=-limit, vmax=limit)
        known = square_values[np.isfinite(square_values)]
        axes.set_title(f"{piece}: {known.mean():+.2f} on average" if len(known) else piece, fontsize=11)
        for row, column in np.argwhere(np.isfinite(board)):
            text_colour = "white" if abs(board[row, column]) > 0.6 * limit else "black"
            axes.text(column, row, f"{board[row, column]:.2f}", ha="center", va="center", fontsize=8, color=text_colour)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
