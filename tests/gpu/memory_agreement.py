#!/usr/bin/env python3
"""memory_agreement.py CUWHY: holds the bytes that cuwhy gives each line against PyTorch's own snapshot."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter


def job():
    """Ends at its peak, with weights, gradients, optimiser state and activations alive."""
    import torch

    torch.cuda.memory._record_memory_history(stacks="python")
    model = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(256, 4), 3).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        model(torch.randn(64, 8, 256, device="cuda")).sum().backward()
        optimizer.step()
    kept = [model(torch.randn(64, 8, 256, device="cuda")) for _ in range(3)]
    kept.append(torch.empty(1 << 30, device="cuda"))
    lines = Counter()
    for segment in torch.cuda.memory._snapshot()["segments"]:
        for block in segment["blocks"]:
            if block["state"] == "active_allocated":
                frames = [frame["line"] for frame in block["frames"] if frame["name"] == "job"]
                lines[frames[0] if frames else 0] += block["size"]
    print(json.dumps([torch.cuda.memory_allocated(), torch.cuda.memory_reserved(), lines]))


def agrees(cuwhy, setting):
    with tempfile.TemporaryDirectory() as folder:
        command = [cuwhy, "--memory", "--report", f"{folder}/r.json", sys.executable, __file__]
        printed = subprocess.check_output(command, env=os.environ | {"PYTORCH_CUDA_ALLOC_CONF": setting})
        with open(f"{folder}/r.json") as report:
            (use,) = (use for one in json.load(report)["facts"]["run"]["processes"] for use in one.get("memory", []))
    lines = Counter()
    for holder in use["holders"]:
        if holder.get("is_tensor") and "at_peak" in holder:
            frames = [frame["line"] for frame in holder.get("stack", []) if frame.get("function") == "job"]
            lines[str(0 if holder.get("is_backward") else frames[0])] += holder["at_peak"]["bytes"]
    ours, theirs = [use["peak"]["tensors"], use["peak"]["cache"], dict(lines)], json.loads(printed)
    print(f"{setting}: {'agree' if ours == theirs else 'DIFFER'}\n  cuwhy   {ours}\n  PyTorch {theirs}")
    return ours == theirs


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(job())
    sys.exit(not all([agrees(sys.argv[1], f"expandable_segments:{value}") for value in (False, True)]))
