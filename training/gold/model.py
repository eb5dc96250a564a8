"""The network that finds gold, as PyTorch trains it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

FINE, MIDDLE, COARSE = 16, 32, 48  # channels at a half, a quarter and an eighth of the resolution


def layer(inputs: int, outputs: int, stride: int = 1, side: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """A U-shaped network that works at half resolution or less.

    It answers with three maps: nearness to a centre (as a logit), log odds of gold and log size.
    Each map comes as four channels, one for each pixel of a 2 x 2 block.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(2, FINE, 2, 4), layer(FINE, FINE))
        self.middle = nn.Sequential(layer(FINE, MIDDLE, 2), layer(MIDDLE, MIDDLE))
        self.coarse = nn.Sequential(
            layer(MIDDLE, COARSE, 2),
            layer(COARSE, COARSE),
            layer(COARSE, COARSE),
            layer(COARSE, MIDDLE, side=1),
        )
        self.middle_again = layer(MIDDLE, FINE)
        self.fine_again = layer(FINE, FINE)
        self.answer = nn.Conv2d(FINE, 12, 1)
        with torch.no_grad():
            self.answer.bias[:8] = -4  # nearly everywhere there is no gold

    def forward(self, contrasts: Tensor) -> Tensor:
        fine = self.fine(contrasts)
        middle = self.middle(fine)
        middle = self.middle_again(middle + interpolate(self.coarse(middle), scale_factor=2.0))
        return self.answer(self.fine_again(fine + interpolate(middle, scale_factor=2.0)))
