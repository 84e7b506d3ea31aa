"""Inpainting by an untrained network: Ulyanov et al., "Deep Image Prior" (CVPR 2018).

With the RGB prior (Sato et al., CVPR 2023) the same network must also draw the whole photograph, so
that it has the photograph's edges at hand where albedo is missing. It needs PyTorch.
"""

import numpy as np
import torch
from torch import Tensor, nn

from hsi_lidar_albedo.arrays import Array
from hsi_lidar_albedo.method.colour import srgb_decode, srgb_encode
from hsi_lidar_albedo.progress import Track, untracked

LEVELS, NOISE_CHANNELS, SKIP_CHANNELS = 5, 8, 4
LEARNING_RATE, INPUT_JITTER = 0.01, 0.03


def deep_image_prior(
    sparse: Array,
    photograph: Array | None,
    steps: int,
    channels: int,
    track: Track = untracked,
) -> Array:
    """Fill the NaN pixels of linear RGB (rows, columns, 3). Measured pixels are kept."""
    planes = sparse if photograph is None else np.dstack([sparse, photograph])
    target = torch.from_numpy(np.asarray(srgb_encode(planes), np.float32)).permute(2, 0, 1)[None]
    known, target = target.isfinite(), target.nan_to_num()
    levels = int(np.clip(np.log2(min(sparse.shape[:2]) / 4), 1, LEVELS))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        # The finest level takes most of the time and needs the fewest channels.
        widths = [channels // 2] + [channels] * (levels - 1)
        hourglass = _Level(NOISE_CHANNELS, widths[0], widths)
        network = nn.Sequential(hourglass, nn.Conv2d(widths[0], planes.shape[2], 1), nn.Sigmoid())
        noise = 0.1 * torch.rand(1, NOISE_CHANNELS, *sparse.shape[:2])
        noise = noise.contiguous(memory_format=torch.channels_last)
        optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE)
        average, memory = torch.zeros_like(target), 1 - min(1.0, 20 / steps)
        for _ in track(range(steps), "steps of the deep image prior", steps):
            optimiser.zero_grad()
            drawn = network(noise + INPUT_JITTER * torch.randn_like(noise))
            ((drawn - target) * known).square().mean().backward()
            optimiser.step()
            average = memory * average + (1 - memory) * drawn.detach()
    filled = srgb_decode(average[0, :3].permute(1, 2, 0).numpy())
    return np.where(np.isnan(sparse), filled, sparse)


def _block(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, padding_mode="reflect")
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.LeakyReLU(0.2))


class _Level(nn.Module):
    """Halve the size, pass through the deeper levels, double it again, and join a thin skip."""

    def __init__(self, inputs: int, outputs: int, widths: list[int]) -> None:
        super().__init__()
        channels, *below = widths
        deeper = [_Level(channels, channels, below)] if below else []
        self.down = nn.Sequential(
            _block(inputs, channels, 3, stride=2), _block(channels, channels, 3), *deeper
        )
        self.skip = _block(inputs, SKIP_CHANNELS, 1)
        self.join = nn.Sequential(
            _block(channels + SKIP_CHANNELS, channels, 3), _block(channels, outputs, 1)
        )

    def forward(self, features: Tensor) -> Tensor:
        coarse = nn.functional.interpolate(self.down(features), features.shape[2:], mode="bilinear")
        joined: Tensor = self.join(torch.cat([coarse, self.skip(features)], dim=1))
        return joined
