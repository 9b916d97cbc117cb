"""Teaches a small network to tell two spirals apart. Each rank learns from its own part of the points."""

import sys
import time

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300
width = int(sys.argv[2]) if len(sys.argv) > 2 else 64

# The launcher's variables say who this rank is, and where rank 0 waits for the others.
dist.init_process_group("gloo")
rank, size = dist.get_rank(), dist.get_world_size()
torch.set_num_threads(1)

# Every rank makes the same points and the same first weights.
torch.manual_seed(1)
labels = torch.arange(1200) // 600
radius = torch.rand(1200)
angle = 7 * radius + torch.pi * labels
points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)
network = torch.nn.Sequential(
    torch.nn.Linear(2, width), torch.nn.ReLU(), torch.nn.Linear(width, width), torch.nn.ReLU(), torch.nn.Linear(width, 2)
)

shared = DistributedDataParallel(network)
optimizer = torch.optim.Adam(shared.parameters(), lr=0.01)
dist.barrier()
start = time.perf_counter()
for _ in range(steps):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(shared(points[rank::size]), labels[rank::size])
    loss.backward()  # This also averages the gradients of all ranks.
    optimizer.step()

if rank == 0:
    print(f"Time: {time.perf_counter() - start:.3f} s")
    right = (network(points).argmax(dim=1) == labels).sum()
    print(f"After {steps} steps, {right} of 1200 points are on the right spiral")
    torch.save(network.state_dict(), "weights.pt")

# A rank that exits while PyTorch's threads still hold its tensors can abort.
dist.barrier()
del shared, loss
dist.destroy_process_group()
