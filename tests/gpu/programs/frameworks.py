"""One healthy or failing framework job for each function; the argument names it."""

import os
import sys


def torch_healthy():
    import torch

    data = torch.utils.data.TensorDataset(torch.randn(64, 3, 32, 32), torch.randint(10, (64,)))
    layers = [torch.nn.Conv2d(3, 8, 3), torch.nn.BatchNorm2d(8), torch.nn.Flatten(), torch.nn.Linear(7200, 10)]
    model = torch.nn.Sequential(*layers).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    for images, labels in torch.utils.data.DataLoader(data, 16, num_workers=2, pin_memory=True):
        torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda()).backward()
        optimizer.step()
    square = torch.randn(64, 64, device="cuda")
    print(torch.fft.fft(square).abs().sum().item(), torch.linalg.inv(square).sum().item())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        square += 1
    graph.replay()
    torch.cuda.synchronize()


def torch_compiled():
    import torch

    print(torch.compile(lambda x: (x.sin() + 1).sum())(torch.ones(1000, device="cuda")).item())


def torch_profiler():
    import torch

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        (torch.ones(1000, device="cuda") * 2).sum().item()
    assert any("kernel" in event.name and event.device_time > 0 for event in profile.events())


def torch_nccl():
    import torch

    torch.distributed.init_process_group("nccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    torch.distributed.all_reduce(torch.ones(1000, device="cuda"))
    torch.cuda.synchronize()
    torch.distributed.destroy_process_group()


def torch_caught_then_unrelated():
    import torch

    try:
        torch.empty(1 << 40, device="cuda")
    except torch.OutOfMemoryError:
        raise KeyError("unrelated") from None


def torch_too_much():
    import torch

    kept = []
    while True:
        kept.append(torch.empty(1 << 30, device="cuda"))


def torch_bad_token():
    import torch

    embedding = torch.nn.Embedding(100, 16).cuda()
    for step in range(3000):
        vectors = embedding(torch.tensor([5, 100 if step == 2900 else 7]).cuda(non_blocking=True))
        (vectors * 2).sum().backward()
    torch.cuda.synchronize()


def torch_backward_fault():
    import torch

    table = torch.ones(8, 4, device="cuda", requires_grad=True)
    rows = torch.tensor([1, 2], device="cuda")
    loss = table.index_select(0, rows).sum()
    rows.data.fill_(99)
    loss.backward()
    torch.cuda.synchronize()


def torch_bad_label():
    import torch

    scores = torch.randn(4, 3, device="cuda")
    print(torch.nn.functional.cross_entropy(scores, torch.tensor([0, 1, 2, 9], device="cuda")).item())


def torch_ordinal():
    import torch

    torch.ones(1, device="cuda:5")


def torch_hides_gpus():
    os.environ["CUDA_VISIBLE_DEVICES"] = "4"
    import torch

    torch.ones(1, device="cuda")


def torch_forks():
    import multiprocessing

    import torch

    torch.ones(1, device="cuda")
    child = multiprocessing.get_context("fork").Process(target=lambda: torch.ones(1, device="cuda"))
    child.start()
    child.join()
    sys.exit(child.exitcode)


def torch_sync_in_capture():
    import torch

    value = torch.ones(1, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        (value + 1).item()


def torch_endless_kernel():
    import torch

    torch.cuda._sleep(1 << 62)
    torch.cuda.synchronize()


def jax_healthy():
    import jax

    square = jax.numpy.ones((256, 256))
    print(jax.jit(lambda x: (x @ x).sum())(square), jax.devices())


def jax_too_much():
    import jax

    jax.numpy.ones(1 << 38).block_until_ready()


def cupy_healthy():
    import cupy

    square = cupy.random.rand(256, 256)
    print((square @ square).sum(), cupy.fft.fft(square).sum())


def torch_graph():
    import torch

    layers = [part for _ in range(12) for part in (torch.nn.Linear(512, 512), torch.nn.LayerNorm(512), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda().half().requires_grad_(False)
    source = torch.ones(64, 512, dtype=torch.half).pin_memory()
    batch = source.cuda()
    model(batch)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        batch.copy_(source, non_blocking=True)
        total = model(batch).float().softmax(1).sum()
    graph.replay()
    assert abs(total.item() - 64) < 0.1


def cupy_too_much():
    import cupy

    cupy.empty(1 << 40)


def cupy_leak():
    import cupy

    kept = []
    while True:
        kept.append(cupy.ones(1 << 27) * 2)


def cupy_four_gigabytes():
    import cupy

    cupy.empty(1 << 29)


def jax_eight_gigabytes():
    import jax.numpy as jnp

    jnp.ones(1 << 31).block_until_ready()


def torch_deep_model():
    import torch

    model = torch.nn.Sequential(*(torch.nn.Sigmoid() for _ in range(400)))
    model(torch.ones(1 << 28, device="cuda", requires_grad=True))


def torch_kept_outputs():
    import torch

    model, kept = torch.nn.Linear(1024, 1024).cuda(), []
    for _ in range(int(sys.argv[2])):
        with torch.no_grad():
            kept.append(model(torch.randn(1 << 16, 1024, device="cuda")))


def torch_cache_then_cupy():
    import cupy
    import torch

    size = torch.cuda.mem_get_info()[0]
    torch.empty(size * 4 // 5, dtype=torch.uint8, device="cuda")
    cupy.empty(size // 3, dtype="uint8")


def cupy_fault():
    import cupy

    kernel = cupy.RawKernel('extern "C" __global__ void stray(int* p) { p[1L << 40] = 1; }', "stray")
    kernel((1,), (1,), (cupy.empty(1),))
    cupy.cuda.Device().synchronize()


def cupy_big_block():
    import cupy

    cupy.RawKernel('extern "C" __global__ void wide() {}', "wide")((1,), (2000,), ())


def cuda_python_healthy():
    from cuda.bindings import driver

    driver.cuInit(0)
    driver.cuCtxSetCurrent(driver.cuDevicePrimaryCtxRetain(0)[1])
    assert driver.cuMemAlloc(1024)[0] == driver.CUresult.CUDA_SUCCESS


globals()[sys.argv[1]]()
