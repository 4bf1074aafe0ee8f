"""torch_allocations.py [history]: for each line of input, prints the seconds of a step full of small temporaries."""

import sys
import time

import torch

if sys.argv[1:] == ["history"]:
    torch.cuda.memory._record_memory_history(max_entries=100_000)


class Cell(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """Each of its operators allocates its result, and so do those of its backward pass."""

    def forward(self, state: torch.Tensor, signal: torch.Tensor) -> torch.Tensor:
        gate = torch.sigmoid(state + signal)
        return gate * torch.tanh(state * signal) + (1 - gate) * state


cell = Cell()
signals = [torch.randn(8, 64, device="cuda", requires_grad=True) for _ in range(40)]

for _ in sys.stdin:
    start = time.perf_counter()
    state = torch.zeros(8, 64, device="cuda")
    for signal in signals:
        state = cell(state, signal)
    state.sum().backward()
    torch.cuda.synchronize()
    print("seconds", time.perf_counter() - start, flush=True)
