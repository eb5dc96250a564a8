"""Train the two networks that find and trace larvae, on simulated dishes alone.

    pip install torch==2.13.0 onnx
    python training/larvae/train.py

It takes about 20 minutes of one core, and replaces the networks in src/punctum/fish/registration.
Raise DETECTOR_VERSION in fish/settings.py afterwards.
"""

import argparse
import copy
import time
from pathlib import Path

import numpy as np
import torch
from examples import COLUMNS, ROWS, STORED, examples, mistakes
from torch import nn
from torch.nn import functional

from punctum.fish.registration import networks
from punctum.fish.registration.search import HEAD_BIAS, OFFSET_UNIT
from punctum.fish.registration.tracing import VERDICT_UNIT

BATCH = 16


def layer(inputs, outputs, stride=1, size=3):
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """A U-shaped network that answers at a quarter of its input's size."""

    def __init__(self, outputs, widths):
        super().__init__()
        steps = list(zip((16, *widths), widths, strict=False))
        self.stem = layer(3, 16, 2, 4)
        self.down = nn.ModuleList(nn.Sequential(layer(a, b, 2), layer(b, b)) for a, b in steps)
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps[1:])
        self.up = nn.ModuleList(layer(a, a) for a, _ in steps[1:])
        self.head = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, planes):
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        planes = levels.pop()
        for narrow, up in zip(self.narrow[::-1], self.up[::-1], strict=True):
            planes = up(levels.pop() + functional.interpolate(narrow(planes), scale_factor=2.0))
        with torch.autocast("cpu", enabled=False):
            return self.head(planes.float())


def finder_loss(network, planes, answers, step):
    heads, offsets = answers[:, :1], answers[:, 1:].unflatten(1, (-1, 2))
    if step & 1:
        planes, heads, offsets = planes.mT, heads.mT, offsets.mT.flip(2)
    if step & 2:
        planes, heads = planes.flip(-1), heads.flip(-1)
        offsets = offsets.flip(-1) * torch.tensor([1, -1])[:, None, None]
    if step & 4:
        planes, heads = planes.flip(-2), heads.flip(-2)
        offsets = offsets.flip(-2) * torch.tensor([-1, 1])[:, None, None]
    out = run(network, planes)
    found = functional.binary_cross_entropy_with_logits(
        out[:, :1] + HEAD_BIAS, heads, reduction="sum"
    )
    missed = (OFFSET_UNIT * out[:, 1:] - offsets.flatten(1, 2)).abs().mean(1, keepdim=True)
    return (found + (missed * heads).sum()) / (heads.sum() + 1)


def tracer_loss(network, planes, answers, step):
    edges, on_body, points, verdicts = answers.split([2 * COLUMNS, COLUMNS, 8, 4], dim=1)
    edges, points = edges.unflatten(1, (2, -1)), points.unflatten(1, (4, 2))
    if step & 1:
        planes, edges = planes.flip(-2), ROWS - 1 - edges.flip(1)
        points[..., 0], verdicts[:, 1] = ROWS - 1 - points[..., 0], 1 - verdicts[:, 1]
    out, larva = run(network, planes), verdicts[:, 0]
    edge_loss = -(out[:, :2].log_softmax(2) * shared(edges, ROWS).mT).sum(2).mean(1)
    wanted = shared(points[..., 0], ROWS)[..., None] * shared(points[..., 1], COLUMNS)[:, :, None]
    point_loss = -(out[:, 2:6].flatten(2).log_softmax(2) * wanted.flatten(2)).sum(2)
    verdict_loss = functional.binary_cross_entropy_with_logits(
        VERDICT_UNIT * out[:, 6:].mean((2, 3)), verdicts, reduction="none"
    )
    weights = torch.stack([torch.ones_like(larva), larva * (1 - verdicts[:, 2]), larva, larva], 1)
    return (
        3 * (edge_loss * on_body).sum() / (on_body.sum() + 1)
        + (point_loss @ torch.tensor([0.4, 0.8, 0.25, 0.25]) * larva).mean()
        + (verdict_loss * weights).sum(1).mean()
    )


def shared(places, cells):
    """Share each place between its two nearest cells, so that their mean gives it back."""
    return (1 - (places.clamp(0, cells - 1)[..., None] - torch.arange(cells)).abs()).clamp(min=0)


def run(network, planes):
    planes = planes.contiguous(memory_format=torch.channels_last).bfloat16() / STORED
    with torch.autocast("cpu", torch.bfloat16):
        return network(planes)


class Training:
    """One network's run, which can be paused to add examples."""

    def __init__(self, name, network, loss, steps):
        self.name, self.loss, self.steps, self.done = name, loss, steps, 0
        self.network = network.to(memory_format=torch.channels_last)
        self.optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.optimiser, 5e-3, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
        )

    def advance(self, data, share):
        """Train until a share of the steps is done, and write the network into the package."""
        planes, answers = map(torch.from_numpy, data)
        losses = []
        while self.done < share * self.steps:
            chosen = torch.randint(len(planes), (BATCH,))
            loss = self.loss(self.network, planes[chosen], answers[chosen].float(), self.done)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            self.schedule.step()
            self.done += 1
            losses.append(loss.item())
            if self.done % 1000 == 0:
                report(f"{self.name}, step {self.done}: loss {np.mean(losses[-1000:]):.3f}")
        torch.onnx.export(
            copy.deepcopy(self.network).eval().to(memory_format=torch.contiguous_format),
            planes[:1].float(),
            Path(networks.__file__).with_name(f"{self.name}.onnx"),
            dynamo=False,
            opset_version=13,
            input_names=["planes"],
            dynamic_axes={"planes": {0: "images", 2: "height", 3: "width"}},
        )
        networks.load.cache_clear()


def report(text):
    print(f"{time.process_time():5.0f} s  {text}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1, help="of the full run, for a trial")
    share = parser.parse_args().share
    torch.set_num_threads(1)
    torch.manual_seed(0)
    tiles, strips = examples(seed=0, dishes=int(3600 * share))
    report(f"{len(tiles[0])} tiles and {len(strips[0])} strips")
    finder = Training("finder", Network(13, (24, 48, 64)), finder_loss, int(10000 * share))
    finder.advance(tiles, 1)
    del tiles
    tracer = Training("tracer", Network(10, (32, 48, 64, 64)), tracer_loss, int(23000 * share))
    for seed, pause in enumerate((0.15, 0.5), start=1):
        tracer.advance(strips, pause)
        found = mistakes(seed, dishes=int(700 * share))
        report(f"{len(found[0])} strips of mistakes")
        strips = [np.concatenate(pair) for pair in zip(strips, found, strict=True)]
    tracer.advance(strips, 1)


if __name__ == "__main__":
    main()
