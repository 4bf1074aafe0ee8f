"""Why memory ran out, and who held it."""

import random
import shutil
import sys

from harness import PROGRAMS, CuwhyTest

PRELUDE = """import ctypes, itertools, os, time
from ctypes import byref, c_long as long
MIB, GIB = 1 << 20, 1 << 30
cuda, kernel, context, addresses = ctypes.CDLL('libcuda.so.1'), long(), long(), itertools.count(1 << 40, 1 << 33)
torch = ctypes.CDLL(os.environ['PROGRAMS'] + '/libc10_cuda.so')
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuModuleGetFunction(byref(kernel), None, b'work')
class OutOfMemoryError(Exception): pass
def launch(): cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
def block(size, call=cuda.cuMemAlloc_v2, *more):
    address = long()
    if call(byref(address), long(size), *more): raise OutOfMemoryError('CUDA error: out of memory')
    return address
def bare_tensor(size):
    torch.tensor(address := long(next(addresses)), long(size))
    return address, size
def tensor(size):
    if torch.segment(long(size)): give_up(size)
    return bare_tensor(size)
def drop(tensor): torch.tensor(tensor[0], long(-tensor[1]))
def give_up(size, more=''):
    torch.give_up(long(size))
    raise OutOfMemoryError('CUDA out of memory. Tried to allocate 1.00 GiB. ' + more)
def _call_impl(function, *arguments): return function(*arguments)
"""


class MemoryTest(CuwhyTest):
    def job(self, text, name="job.py"):
        """The helpers lie in site-packages, so that only the job's own lines are the user's."""
        (self.folder / "site-packages").mkdir(exist_ok=True)
        (self.folder / "site-packages/gpu.py").write_text(PRELUDE)
        (self.folder / name).write_text("from gpu import *; from gpu import _call_impl\n" + text)
        self.env |= {"FAKE_CUDA": "counting=1", "PYTHONPATH": str(self.folder / "site-packages")}
        return f"{sys.executable} job.py"

    def shortage(self, text, headline, *words):
        outcome = self.expect(f"why {self.job(text)}", 1, "out-of-memory")
        self.assertRegex(outcome.findings[0]["headline"], headline, outcome.err)
        for word in words:
            self.assertIn(word, outcome.text("out-of-memory"), outcome.err)
        return outcome


class Reasons(MemoryTest):
    def test_a_leak_has_its_rate_and_its_line_and_is_the_same_when_saved(self):
        text = "weights = block(GIB)\nwhile True:\n  scratch = block(300 * MIB)\n  block(100 * MIB)\n"
        text += "  launch()\n  cuda.cuMemFree_v2(scratch)\n"
        outcome = self.shortage(text, "grows by 100 MiB a step", "6.6 GiB in 68 blocks made at job.py:5")
        self.assertNotIn("job.py:2", outcome.text("out-of-memory"))
        shutil.copy(self.report, self.folder / "saved.json")
        self.assertEqual(self.shell("cuwhy explain --json saved.json").findings, outcome.findings)

    def test_a_deep_model_that_fails_in_its_first_step_is_no_leak(self):
        text = "def layers():\n  while True: tensor(100 * MIB), launch()\ntensor(MIB)\n_call_impl(layers)\n"
        self.shortage(text, "too large for the GPU, by at least 9 MiB", "81 tensors made at job.py:3", "no_grad")

    def test_activations_that_outlive_their_step(self):
        text = "def layers():\n  for _ in range(5):\n" + "    tensor(4 * MIB), launch()\n" * 3
        self.shortage(text + "while True: tensor(512), _call_impl(layers)\n", "grows by (59.\\d|60) MiB", "loss.item()")

    def test_growth_during_the_set_up_is_no_leak(self):
        text = "for _ in range(60): block(100 * MIB), launch()\nfor _ in range(50): launch()\nblock(3 * GIB)\n"
        self.shortage(text, "too large", "60 blocks made at job.py:2")

    def test_a_pile_without_steps_may_be_a_leak(self):
        outcome = self.shortage("while True: block(100 * MIB)\n", "too large", "one line made 81 allocations")
        self.assertEqual(outcome.findings[0]["confidence"], "likely")

    def test_a_pile_from_code_that_looks_like_a_model_may_be_a_leak(self):
        for name in ["__init__", "forward"]:
            text = f"def {name}(): block(64 * MIB)\nwhile True: {name}(), launch()\n"
            outcome = self.shortage(text, "too large", "one line made 128 allocations", "this is a leak")
            self.assertEqual(outcome.findings[0]["confidence"], "likely")

    def test_one_huge_request(self):
        self.shortage("block(9 * GIB)\n", "more memory than the GPU has", "job.py:2", "8 GiB")
        self.shortage("block(2 * GIB)\nblock(7 * GIB)\n", "one request for 7 GiB", "job.py:3")

    def test_fragmentation_keeps_the_options_that_were_set(self):
        self.env["PYTORCH_CUDA_ALLOC_CONF"] = "roundup_power2_divisions:4"
        text = "for _ in range(7): drop(tensor(GIB)), bare_tensor(600 * MIB)\ntensor(2 * GIB)\n"
        self.shortage(text, "fragmented: 2.9 GiB", "roundup_power2_divisions:4,expandable_segments:True")

    def test_a_cap_and_who_set_it(self):
        text = "give_up(GIB, '810.79 MiB allowed; Of the allocated memory 0 bytes is allocated by PyTorch')\n"
        self.shortage(text, "capped at 810.8 MiB", "set_per_process_memory_fraction")
        self.env["PYTORCH_ALLOC_CONF"] = "per_process_memory_fraction:0.1"
        self.shortage(text, "capped", "export PYTORCH_ALLOC_CONF=per_process_memory_fraction:1.0")

    def test_another_pool_is_named_and_its_variable_is_proven(self):
        shutil.copy(PROGRAMS / "libc10_cuda.so", self.folder / "xla_cuda_plugin.so")
        text = "if 'XLA_PYTHON_CLIENT_PREALLOCATE' not in os.environ:\n"
        text += "  ctypes.CDLL('./xla_cuda_plugin.so').segment(long(6 * GIB))\ntensor(3 * GIB)\n"
        self.shortage(text, "JAX has taken 6 GiB", "by JAX at job.py:3")
        outcome = self.expect(f"why --prove {self.job(text)}", 1, "out-of-memory")
        self.assertEqual(outcome.findings[0]["fixes"][0]["tried"], "worked")

    def test_pytorchs_idle_cache_starves_another_allocator(self):
        self.shortage("drop(tensor(6 * GIB))\nblock(3 * GIB)\n", "cache keeps 6 GiB", "empty_cache")

    def test_a_recovery_is_healthy(self):
        job = self.job("try: tensor(9 * GIB)\nexcept OutOfMemoryError: tensor(GIB), launch()\n")
        self.expect(f"why --memory {job}", 0)


class Review(MemoryTest):
    def peak(self, text):
        outcome = self.expect(f"why --memory {self.job(text)}", 0)
        return outcome, outcome.report["facts"]["run"]["processes"][0]["memory"][0]

    def test_the_holders_at_the_peak_are_those_that_a_replay_gives(self):
        for seed in range(4):
            rng, lines, live, peak = random.Random(seed), [], {}, {}
            for number in range(3, 3003):
                if live and rng.random() < (0.2 if number < 2500 else 0.7):
                    gone = rng.choice(list(live))
                    lines.append(f"drop(t[{gone}])")
                    del live[gone]
                else:
                    live[number] = (rng.randrange(9), 512 * rng.randrange(1, 9000))
                    lines.append("t[{}] = s[{}]({})".format(number, *live[number]))
                if sum(size for _, size in live.values()) > sum(size for _, size in peak.values()):
                    peak = dict(live)
            sites = "s.append(lambda n: bare_tensor(n))\n" * 9
            _, use = self.peak(f"s, t = [], {{}}\n{sites}for line in {lines!r}: exec(line)\n")
            wanted, got = {}, {}
            for site, size in peak.values():
                wanted[site] = wanted.get(site, 0) + size
            for holder in use["holders"]:
                site = holder["stack"][1]["line"] - 3
                got[site] = got.get(site, 0) + holder.get("at_peak", {}).get("bytes", 0)
            self.assertEqual((got, use["peak"]["tensors"]), (wanted, sum(wanted.values())), f"seed {seed}")
            self.assertEqual(max(period.get("highest", 0) for period in use["periods"]), use["peak"]["tensors"])

    def test_virtual_memory_lasts_until_it_is_both_released_and_unmapped(self):
        text = "def create(): return block(GIB, cuda.cuMemCreate, (ctypes.c_int * 8)(1, 0, 1, 0))\n"
        text += "first = create()\ncuda.cuMemMap(long(1 << 44), long(GIB), 0, first), cuda.cuMemRelease(first)\n"
        text += "cuda.cuMemRelease(create())\ncuda.cuMemUnmap(long(1 << 44), long(GIB))\nblock(GIB + MIB)\n"
        self.assertEqual(self.peak(text)[1]["peak"]["blocks"], 2 << 30)

    def test_managed_memory_and_what_a_reset_freed_do_not_count(self):
        text = "block(GIB)\ncuda.cuDevicePrimaryCtxReset_v2(0)\nblock(GIB, cuda.cuMemAllocManaged)\n"
        outcome, _ = self.peak(text + "block(2 * GIB, cuda.cuMemAllocAsync)\n")
        self.assertRegex(outcome.err, "peak +2 GiB of 8 GiB in use.*\n +holds +2 GiB in 1 block made at job.py:5")

    def test_the_profiler_still_hears_of_each_tensor(self):
        self.peak("drop(tensor(MIB))\nassert torch.reports_to_profiler() == 2\n")

    def test_a_forked_child_leaves_its_parents_books_alone(self):
        text = "kept = tensor(GIB)\nif os.fork() == 0: drop(kept), os._exit(0)\nos.wait(), tensor(GIB)\n"
        self.assertEqual(self.peak(text)[1]["peak"]["tensors"], 2 << 30)

    def test_steady_growth_is_a_warning_only_when_asked_for(self):
        job = self.job("for _ in range(100): tensor(8 * MIB), launch()\n")
        self.expect(f"why {job}", 0)
        outcome = self.expect(f"why --memory {job}", 0, "out-of-memory")
        self.assertIn("grows by 8 MiB a step", outcome.err)
        self.assertIn("full within 925 more steps", outcome.err)

    def test_growth_that_each_epoch_gives_back_is_no_warning(self):
        self.peak("for _ in range(3):\n  for kept in [(tensor(8 * MIB), launch()) for _ in range(50)]: drop(kept[0])\n")

    def test_growth_is_announced_while_the_job_runs(self):
        job = self.job("for _ in range(650): tensor(MIB), launch(), time.sleep(0.01)\n")
        self.assertRegex(
            self.shell(f"why --memory {job}").err, "is still running\n\nwarning.out-of-memory.: memory grows"
        )
