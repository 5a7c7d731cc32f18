"""NoiseLearn and a GPU's Chamfer distance in PyTorch, and a race against them. It needs no TensorFlow."""

import torch
from common import race


def torch_stack(channels, widths, norm=True):
    layers = []
    for width in widths:
        layers += [
            torch.nn.Linear(channels, width),
            *[torch.nn.BatchNorm1d(width)] * norm,
            torch.nn.PReLU(width),
        ]
        channels = width
    return torch.nn.Sequential(*layers)


class TorchNoiseLearn(torch.nn.Module):
    def __init__(self, config):
        super().__init__()
        latent, hidden = config.encoder.latent, config.decoder.hidden
        self.encoder = torch_stack(3, [*config.encoder.hidden, latent])
        self.variance = torch_stack(latent, [*config.decoder.variance_hidden, latent], norm=False)
        self.decoder = torch_stack(latent, hidden).append(torch.nn.Linear(hidden[-1], 3))

    def forward(self, points):
        batch, count, _ = points.shape
        latent = self.encoder(points.flatten(0, 1)).view(batch, count, -1).max(1).values
        deviation = torch.exp(self.variance(latent) / 2)
        features = latent[:, None] + deviation[:, None] * torch.randn(batch, count, latent.shape[1])
        return self.decoder(features.flatten(0, 1)).view(batch, count, 3)


def torch_chamfer(a, b):
    """Searches without gradients and then gathers, as tfpcd does."""
    with torch.no_grad():
        # Compiled, all pairs fuse into the reductions. Eager, a matrix product is the faster way.
        pairs = (
            (a[:, :, None] - b[:, None]).square().sum(-1)
            if torch.compiler.is_compiling()
            else torch.cdist(a, b)
        )
    sides = ((a, b, pairs.argmin(2)), (b, a, pairs.argmin(1)))
    return sum(
        (x - y.gather(1, index[..., None].expand_as(x))).square().sum(-1).mean() for x, y, index in sides
    )


def compare(label, ours, loss, clear, update, smoke):
    """Each function ends by reading its loss back, which waits for the device."""

    def theirs(function):
        clear()
        value = function()
        value.backward()
        update()
        return value.item()

    compiled = torch.compile(loss, backend="eager" if smoke else "inductor")
    functions = {"tfpcd": ours, "PyTorch": lambda: theirs(loss), "torch.compile": lambda: theirs(compiled)}
    ms = race(functions, rounds=1 if smoke else 5, repeats=1 if smoke else 20)
    print(
        f"{label}:",
        ", ".join(f"{name} {time:.2f} ms ({time / ms['tfpcd']:.2f}x)" for name, time in ms.items()),
    )
