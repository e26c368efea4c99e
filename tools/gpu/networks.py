"""The architectures of the speed suite in plain PyTorch, with random weights.

Batch normalisation is folded into the convolutions, as an export has it, which also spares PyTorch
those passes.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

Module: Any = nn.Module
IMAGE = {"batch": 1, "height": 224, "width": 224}


def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> Any:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups)


class Residual(Module):  # type: ignore[misc]
    def __init__(self, *layers: Any, shortcut: Any = None) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Any) -> Any:
        return self.layers(x) + self.shortcut(x)


def classifier(width: int) -> list[Any]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 1000)]


def resnet(depths: list[int], bottleneck: bool) -> Any:
    layers, width = [conv(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for stage, depth in enumerate(depths):
        inner = 64 << stage
        outer = 4 * inner if bottleneck else inner
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            if bottleneck:
                body = [conv(width, inner, 1), nn.ReLU(), conv(inner, inner, 3, stride), nn.ReLU()]
                body.append(conv(inner, outer, 1))
            else:
                body = [conv(width, inner, 3, stride), nn.ReLU(), conv(inner, inner, 3)]
            shortcut = conv(width, outer, 1, stride) if width != outer or stride > 1 else None
            layers += [Residual(*body, shortcut=shortcut), nn.ReLU()]
            width = outer
    return nn.Sequential(*layers, *classifier(width))


def mobilenet_v2() -> Any:
    layers, width = [conv(3, 32, 3, 2), nn.ReLU6()], 32
    stages = zip(
        (16, 24, 32, 64, 96, 160, 320), (1, 2, 3, 4, 3, 3, 1), (1, 2, 2, 2, 1, 2, 1), strict=True
    )
    for outer, depth, first_stride in stages:
        for stride in [first_stride] + [1] * (depth - 1):
            inner = width if outer == 16 else 6 * width
            body = [conv(width, inner, 1), nn.ReLU6()] if inner != width else []
            body += [conv(inner, inner, 3, stride, inner), nn.ReLU6(), conv(inner, outer, 1)]
            layers += [Residual(*body)] if stride == 1 and width == outer else body
            width = outer
    return nn.Sequential(*layers, conv(width, 1280, 1), nn.ReLU6(), *classifier(1280))


class Attention(Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, width // heads
        self.parts = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.merge = nn.Linear(width, width)

    def forward(self, x: Any) -> Any:
        split = (x.shape[0], x.shape[1], self.heads, self.size)
        heads = [part(x).view(split).transpose(1, 2) for part in self.parts]
        attended = nn.functional.scaled_dot_product_attention(*heads)
        return self.merge(attended.transpose(1, 2).flatten(2))


class MiniLm(Module):  # type: ignore[misc]
    def __init__(self, width: int = 384) -> None:
        super().__init__()
        self.tokens, self.positions = nn.Embedding(30522, width), nn.Embedding(512, width)
        self.layers = nn.Sequential(nn.LayerNorm(width))
        for _ in range(6):
            widened = Residual(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
            for block in (Residual(Attention(width, 12)), widened):
                self.layers.extend([block, nn.LayerNorm(width)])

    def forward(self, ids: Any) -> Any:
        positions = torch.arange(ids.shape[1], device=ids.device)
        return self.layers(self.tokens(ids) + self.positions(positions))


# How each is made, and the dims that it is timed at.
SUITE: dict[str, tuple[Callable[[], Any], list[dict[str, int]]]] = {
    "ResNet-18": (lambda: resnet([2, 2, 2, 2], bottleneck=False), [IMAGE]),
    "ResNet-50": (lambda: resnet([3, 4, 6, 3], bottleneck=True), [IMAGE]),
    "MobileNetV2": (mobilenet_v2, [IMAGE]),
    "MiniLM": (MiniLm, [{"batch": 1, "seq": length} for length in (16, 128, 384)]),
}


def build(name: str) -> Any:
    """No two weights are equal, so that an export merges none."""
    torch.manual_seed(0)
    network = SUITE[name][0]().eval().requires_grad_(False)
    for weights in network.parameters():
        if weights.dim() == 1:
            weights += 0.05 * torch.randn_like(weights)
        else:
            nn.init.kaiming_normal_(weights, nonlinearity="linear")
    return network


def sample(dims: dict[str, int]) -> Any:
    if "seq" in dims:
        return torch.randint(30522, (dims["batch"], dims["seq"]))
    return torch.randn(dims["batch"], 3, dims["height"], dims["width"])
