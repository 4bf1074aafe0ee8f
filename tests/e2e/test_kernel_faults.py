"""Which kernel faulted, where it was launched, and on what."""

import json
import sys

from harness import PROGRAMS, CuwhyTest, marked_line
from samples import gpu_core_dump

BURIED = "actor start stream launch=warm sync launch=a launch=b launch=faulty launch=c launch=d sync"


def rows(outcome, label):
    return [row["text"] for row in outcome.findings[0]["evidence"] if row["label"] == label]


class GuiltyKernel(CuwhyTest):
    def setUp(self):
        super().setUp()
        self.env["FAKE_CUDA"] = "major=9,minor=0"

    def test_the_counter_names_a_kernel_among_many(self):
        outcome = self.expect(f"why {BURIED}", 1, "kernel-fault")
        self.assertIn("kernel `faulty`", outcome.findings[0]["headline"])
        self.assertIn("grid (1, 1, 1), block (1, 1, 1); 2 more launches came before", rows(outcome, "launch")[0])
        line = marked_line("actor.cpp")
        self.assertRegex(rows(outcome, "launched")[0], f"actor.cpp:({line - 1}|{line})")

    def test_a_counter_that_lies_gives_candidates_and_says_so(self):
        for lie, reason in (("ahead", "failed cuwhy's checks"), ("frozen", "failed cuwhy's checks"), ("moved", "tell")):
            with self.subTest(lie):
                outcome = self.expect(f"FAKE_COUNTER={lie} why {BURIED}", 1, "kernel-fault")
                self.assertNotIn("`", outcome.findings[0]["headline"])
                self.assertEqual([row.split("`")[1] for row in rows(outcome, "")], ["d", "c", "faulty", "b", "a"])
                self.assertIn(reason, rows(outcome, "unread")[0])

    def test_on_another_gpu_the_counter_only_rules_out_what_never_started(self):
        outcome = self.expect(f"FAKE_CUDA= why {BURIED}", 1, "kernel-fault")
        self.assertEqual([row.split("`")[1] for row in rows(outcome, "")], ["faulty", "b", "a"])

    def test_a_kernel_that_never_ends(self):
        self.env["FAKE_CUDA"] += ",cuCtxSynchronize=hang"
        steps = "start stream launch=a launch=faulty launch=c sync"
        outcome = self.expect(f"why --hang-after 0.3 --timeout 2 actor {steps}", 124, "kernel-never-ends")
        self.assertIn("`faulty`", outcome.findings[0]["headline"])

    def test_an_assertion_is_quoted_and_explained_and_still_printed(self):
        outcome = self.expect("why actor start launch=a launch=asserting launch=b sync", 1, "kernel-fault")
        self.assertEqual(outcome.findings[0]["headline"], "kernel `asserting` failed an assertion")
        self.assertIn("`t >= 0 && t < n_classes` is false at Loss.cu:250", rows(outcome, "assert")[0])
        self.assertIn("class label", outcome.findings[0]["fixes"][0]["text"])
        self.assertEqual(outcome.err.count("Assertion `t >= 0 && t < n_classes` failed.\n"), 1)

    def test_a_launch_from_python_has_its_line(self):
        (self.folder / "job.py").write_text(
            "import ctypes\ncuda = ctypes.CDLL('libcuda.so.1')\nkernel = ctypes.c_void_p()\ncuda.cuInit(0)\n"
            "cuda.cuModuleGetFunction(ctypes.byref(kernel), None, b'faulty')\n"
            "def größe():\n    cuda.cuLaunchKernel(kernel, 4, 1, 1, 32, 1, 1, 0, None, None, None)\n"
            "größe()\nexit(cuda.cuCtxSynchronize() != 0)\n"
        )
        outcome = self.expect(f"why {sys.executable} job.py", 1, "kernel-fault")
        self.assertRegex(rows(outcome, "launched")[0], "job.py:7.*größe")

    def two_streams(self, launches):
        (self.folder / "job.py").write_text(
            "from ctypes import *\ncuda, one, other = CDLL('libcuda.so.1'), c_void_p(), c_void_p()\ncuda.cuInit(0)\n"
            "cuda.cuStreamCreate(byref(one), 0), cuda.cuStreamCreate(byref(other), 0)\n"
            "def launch(name, stream, times=1):\n"
            "    cuda.cuModuleGetFunction(byref(kernel := c_void_p()), None, name)\n"
            "    for _ in range(times): cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, None, None)\n"
            f"{launches}\nexit(cuda.cuCtxSynchronize() != 0)\n"
        )
        return self.expect(f"why {sys.executable} job.py", 1, "kernel-fault").text("kernel-fault")

    def test_a_streams_last_launch_outlives_the_ring(self):
        self.assertIn("`faulty`", self.two_streams("launch(b'faulty', one), launch(b'busy', other, 5000)"))

    def test_a_launch_that_is_no_longer_the_last_is_not_blamed_for_a_forgotten_one(self):
        launches = "launch(b'innocent', one), launch(b'busy', other, 5000)\n"
        launches += "launch(b'faulty', one), launch(b'later', one, 5000)"
        self.assertNotIn("innocent", self.two_streams(launches))

    def test_a_process_that_lives_on_is_told_at_once(self):
        process = self.start("actor", "start", "launch=faulty", "?sync", "wait")
        told = next(line for line in process.stderr if "kernel-fault" in line)
        self.assertIn("`faulty`", told)
        self.assertIsNone(process.poll())

    def test_a_saved_report_gives_the_same_finding(self):
        outcome = self.expect(f"why {BURIED}", 1, "kernel-fault")
        (self.folder / "saved.json").write_text(json.dumps(outcome.report))
        self.assertEqual(self.shell("cuwhy explain --json saved.json").findings, outcome.findings)


class Addresses(CuwhyTest):
    BUFFER = 0x300000000

    def fault_at(self, page, steps="", settings=""):
        preload = f"LD_PRELOAD={PROGRAMS}/libfake_module.so FAKE_PAGE={page} {settings}"
        return self.expect(f"{preload} why actor start alloc={4 << 20} {steps} launch=faulty sync", 1, "kernel-fault")

    def test_past_the_end(self):
        outcome = self.fault_at(self.BUFFER + (6 << 20))
        self.assertRegex(rows(outcome, "address")[0], r"a write .* 2(\.0)? MiB past the end .* 4(\.0)? MiB")
        self.assertIn("actor.cpp:", rows(outcome, "made")[0])

    def test_freed(self):
        outcome = self.fault_at(self.BUFFER + 4096, "free")
        self.assertIn("had been freed", rows(outcome, "address")[0])
        self.assertNotEqual(rows(outcome, "made"), rows(outcome, "freed"))

    def test_null(self):
        self.assertIn("null pointer", rows(self.fault_at(0), "address")[0])

    def test_a_reply_of_another_size_is_not_read(self):
        self.assertEqual(rows(self.fault_at(0, settings="FAKE_REPLY_SIZE=1"), "address"), [])

    def test_the_host_reads_a_device_pointer(self):
        outcome = self.expect(f"why actor start alloc={4 << 20} touch=64; exit $?", 139, "device-pointer-on-host")
        self.assertIn("64 bytes into", rows(outcome, "address")[0])
        self.assertRegex(outcome.err, r"made +actor.cpp:\d+")

    def test_another_crash_is_not_blamed_on_a_device_pointer(self):
        for step in (f"touch={8 << 20}", "raise=11"):
            outcome = self.shell(f"why actor start alloc={4 << 20} {step}; exit $?")
            self.assertEqual((outcome.status, "device-pointer-on-host" in outcome.causes), (139, False))


class CoreDumps(CuwhyTest):
    def explain(self, dump):
        (self.folder / "core.nvcudmp").write_bytes(dump)
        return self.shell("cuwhy explain --json core.nvcudmp")

    def test_a_dump_names_the_kernel_and_the_thread(self):
        outcome = self.explain(gpu_core_dump(exception=6))
        self.assertEqual(outcome.findings[0]["headline"], "kernel `scale` accessed a misaligned address")
        self.assertRegex(rows(outcome, "line")[0], r"offset 0x30 .* thread \(5, 0, 0\) of block \(9, 1, 0\)")

    def test_a_dump_without_a_fault_is_no_all_clear(self):
        outcome = self.explain(gpu_core_dump(exception=0))
        self.assertEqual((outcome.status, "shows no fault" in outcome.err), (2, True))

    def test_a_cut_dump_is_refused(self):
        dump = gpu_core_dump(exception=6)
        for length in range(24, len(dump), 97):
            outcome = self.explain(dump[:length])
            self.assertEqual((outcome.status, "core.nvcudmp" in outcome.err), (2, True), length)
