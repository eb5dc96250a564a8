"""Train the gold network on simulated tiles, and write its weights into the package.

pip install -r training/gold/requirements.txt
python training/gold/train.py
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from drawing import TILE
from model import Network
from regroup import take_blocks
from tiles import UNKNOWN, example
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, pixel_shuffle

WEIGHTS = Path(__file__).parents[2] / "src/punctum/gold/detection/network.onnx"
BATCH = 16


def loss(answers: Tensor, wanted: Tensor) -> Tensor:
    nearness, is_gold, log_size = wanted.unbind(1)
    centres = binary_cross_entropy_with_logits(answers[:, 0], nearness)
    odds = binary_cross_entropy_with_logits(answers[:, 1], is_gold.clamp(0), is_gold.ge(0).float())
    sizes = ((answers[:, 2] - log_size).abs() * (log_size > UNKNOWN)).mean()
    return 30 * (centres + 2 * odds + 2 * sizes)


def train(tiles: Tensor, steps: int) -> Network:
    network = Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.05)
    recent = []
    for step in range(1, steps + 1):
        batch = tiles[torch.randint(len(tiles), (BATCH,))].rot90(step % 4, (2, 3))
        batch = (batch.flip(3) if step % 8 < 4 else batch).float()
        with torch.autocast("cpu", torch.bfloat16):
            answers = network(batch[:, :2].contiguous(memory_format=torch.channels_last))
        error = loss(pixel_shuffle(answers.float(), 2).contiguous(), batch[:, 2:].contiguous())
        optimiser.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()
        schedule.step()
        recent.append(error.item())
        if step % 1000 == 0:
            print(f"step {step}: loss {np.mean(recent[-1000:]):.3f}, {time.process_time():.0f} s")
    return network.eval()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tiles", type=int, default=32_000)
    parser.add_argument("--steps", type=int, default=28_000)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    tiles = np.empty((options.tiles, 5, TILE, TILE), np.float16)
    for index in range(options.tiles):
        tiles[index] = example((options.seed, index))
    torch.onnx.export(
        train(torch.from_numpy(tiles), options.steps),
        (torch.zeros(1, 2, TILE, TILE),),
        options.out,
        input_names=["contrasts"],
        dynamic_axes={"contrasts": {0: "tiles", 2: "rows", 3: "columns"}},
        opset_version=13,
        dynamo=False,
    )
    take_blocks(options.out)


if __name__ == "__main__":
    main()
