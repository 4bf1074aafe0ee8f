"""torch_step.py WIDTH ROWS: for each line of input, prints the seconds of one training step."""

import sys
import time

import torch

width, rows = map(int, sys.argv[1:])
layers = [layer for _ in range(16) for layer in (torch.nn.Linear(width, width), torch.nn.ReLU())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, foreach=False)
batch = torch.randn(rows, width, device="cuda")

for _ in sys.stdin:
    start = time.perf_counter()
    optimizer.zero_grad()
    model(batch).sum().backward()
    optimizer.step()
    torch.cuda.synchronize()
    print("seconds", time.perf_counter() - start, flush=True)
