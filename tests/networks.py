"""Networks such as users write, for checkers. Between them they use every kind of operation that can be lowered."""

import torch
from torch import nn
from torch.nn import functional

from models.own.planes import BoardPlanes


class Custom(nn.Module):
    """A module whose `forward` is a function of the module, which holds the given layers, and of the features."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, x):
        return self.function(self, x)


def dense(game):
    return nn.Sequential(nn.Linear(game.feature_count, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))


def normalised(game):
    return nn.Sequential(
        nn.Linear(game.feature_count, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.3), nn.Linear(8, 1)
    )


def with_cumsum(game):
    """This one cannot be lowered."""
    first, norm, last = nn.Linear(game.feature_count, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)
    return Custom(lambda m, x: m.last(m.norm(m.first(x)).relu().cumsum(1)), first=first, norm=norm, last=last)


def activations(game):
    kinds = (nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.PReLU, nn.ELU, nn.CELU, nn.SELU, nn.GELU, nn.Tanh, nn.Sigmoid, nn.SiLU)
    kinds += (nn.Hardtanh, nn.Hardsigmoid, nn.Hardswish, nn.Softplus, nn.Mish, nn.Softsign, nn.Identity)
    each = nn.ModuleList([*(kind() for kind in kinds), nn.GELU("tanh"), nn.Softmax(1)])
    return Custom(
        lambda m, x: m.last(torch.cat([activation(8 * m.first(x)) for activation in m.each], 1)),
        first=nn.Linear(128, 5),
        each=each,
        last=nn.Linear(5 * len(each), 1),
    )


def convolutions(game):
    return nn.Sequential(
        BoardPlanes(game),
        nn.Conv2d(4, 18, 3, padding=1),
        nn.BatchNorm2d(18),
        nn.ReLU(inplace=True),
        nn.Conv2d(18, 6, 3, padding="same", dilation=2, groups=2, bias=False),
        nn.Dropout2d(),
        nn.MaxPool2d(3, 1, 1),
        nn.Conv2d(6, 5, (2, 3), stride=(1, 2)),
        nn.AvgPool2d(2, 1, 1, count_include_pad=False),
        nn.AdaptiveAvgPool2d((3, 2)),
        nn.AdaptiveMaxPool2d(2),
        nn.Flatten(),
        nn.LayerNorm(20),
        nn.Linear(20, 1),
    )


def residual(game):
    def forward(m, x):
        planes = functional.relu(m.stem(x.view(-1, 4, 8, 4)))
        planes = planes + m.block(planes)
        gate = m.gate(planes.mean((2, 3))).sigmoid()
        planes *= gate[:, :, None, None]
        return m.last(torch.cat([planes.amax((2, 3)), planes.flatten(2).sum(-1), x[:, 3:40:2]], dim=1)).squeeze(-1)

    stem, block = nn.Conv2d(4, 7, 3, padding=1), nn.Conv2d(7, 7, 3, padding=1, padding_mode="circular")
    return Custom(forward, stem=stem, block=block, gate=nn.Linear(7, 7), last=nn.Linear(33, 1))


def arithmetic(game):
    def forward(m, x):
        own, other = x.reshape(x.size(0), 2, -1).unbind(1)
        left, right = (own @ m.matrix - m.tied(other.flip(1))).chunk(2, dim=1)
        mixed = torch.stack([left * right, (left.abs() + 1).log(), right.clamp(-0.1, 0.1) / (2 + left**2)], -1)
        return m.scale * (m.again(own).tanh().sum(1) + mixed.transpose(1, 2).max(2).values @ torch.tensor([1.0, 2, 3]))

    tied, again = nn.Linear(64, 6), nn.Linear(64, 6)
    again.weight = tied.weight
    matrix, scale = nn.Parameter(torch.randn(64, 6) / 8), nn.Parameter(torch.tensor(0.5))
    return Custom(forward, matrix=matrix, scale=scale, tied=tied, again=again)


def by_square(game):
    """This one applies the same layers to every square, with attention between them."""

    def forward(m, x):
        squares = m.embed(x.view(-1, 4, 32).permute(0, 2, 1)) + m.places
        attention = (m.query(squares) @ squares.transpose(1, 2)).softmax(-1)
        return m.last((attention @ squares).mean(1))

    places = nn.Parameter(torch.randn(32, 3))
    return Custom(forward, embed=nn.Linear(4, 3), places=places, query=nn.Linear(3, 3), last=nn.Linear(3, 1))


LOWERABLE = (dense, normalised, activations, convolutions, residual, arithmetic, by_square)
