"""Seconds for a training step of PyTorch's encoder alone: no embeddings, mask or output head."""

import sys
import time

import torch

layers, width, heads, rows, length, steps, threads = map(int, sys.argv[1:])
torch.set_num_threads(threads)
layer = torch.nn.TransformerEncoderLayer(width, heads, 4 * width, dropout=0.1, batch_first=True)
layer.dropout = torch.nn.Identity()  # ERNIE has none inside its feed-forward block
model = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
seconds = []
for _ in range(steps):
    started = time.perf_counter()
    model(torch.randn(rows, length, width)).square().mean().backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    seconds.append(time.perf_counter() - started)
print(min(seconds[1:]))
