"""Runs in which it is easy to say something false."""

import json
import os
import shutil
import signal
import sys

from harness import PROGRAMS, CuwhyTest


class LostWork(CuwhyTest):
    def test_a_kernel_that_ran_before_its_launch_failed(self):
        outcome = self.expect("why actor start launch=tile ?launch=tile,2048 ?launch=tile,2048", 0, "launch-config")
        self.assertIn("without the work of 2 launches", outcome.err)

    def test_an_ignored_copy_is_a_warning_though_other_copies_work(self):
        self.assertIn("written nothing", self.expect("why actor start ?copy=0 copy", 0, "invalid-argument").err)

    def test_a_survived_failure_is_no_all_clear(self):
        outcome = self.expect("why actor start ?alloc=99999999999 alloc", 0)
        self.assertRegex(outcome.err, r"seen to stop it; note\[out-of-memory\]: survived")


class Waits(CuwhyTest):
    def test_polling_for_an_endless_kernel_is_announced_and_named(self):
        outcome = self.expect("why --hang-after 1 --timeout 4 actor start launch=spin poll=0", 124, "kernel-never-ends")
        self.assertRegex(outcome.err, r"(?s)still running.*`spin`.*timed out.*`spin`.*cuStreamQuery")

    def test_one_query_before_long_work_on_the_cpu_is_no_wait(self):
        outcome = self.expect("why --hang-after 0.5 actor start launch=a query sleep=2500", 0)
        self.assertEqual((outcome.findings, outcome.err.count("\n")), ([], 1))

    def test_polling_that_ends_is_only_a_note(self):
        self.expect("why --hang-after 0.5 actor start launch=a poll=2500 sync", 0)

    def test_a_long_kernel_gets_no_warning_while_it_runs(self):
        outcome = self.expect("FAKE_CUDA=cuCtxSynchronize=slow why --hang-after 0.3 actor start launch=a sync", 0)
        self.assertEqual(("still running" in outcome.err, "warning" in outcome.err), (True, False))

    def test_a_wait_that_someone_kills_has_not_ended(self):
        self.env["FAKE_CUDA"] = "cuCtxSynchronize=hang"
        script = "echo ready; actor start launch=spin sync & echo $!; wait; sleep 1; exit $0"
        for status, severity in (("1", "error"), ("0", "warning")):
            process = self.start("--hang-after", "0.5", "sh", "-c", script, status)
            worker = int(process.stdout.readline())
            self.assertIn("still running", process.stderr.readline())
            os.kill(worker, signal.SIGTERM)
            process.wait()
            finding = json.loads(self.report.read_text())["findings"][0]
            self.assertEqual((finding["severity"], "has not ended" in finding["headline"]), (severity, True))

    def test_a_timeout_does_not_rule_out_a_kernel_that_was_never_waited_for(self):
        outcome = self.expect("why --timeout 1 actor start launch=spin sleep=9000", 124, "unexplained")
        self.assertIn("not known to have finished: `spin`", outcome.err)


class Blame(CuwhyTest):
    def test_a_parent_that_raises_its_workers_error_again_adds_no_finding(self):
        (self.folder / "job.py").write_text(
            "import ctypes, os\ncuda = ctypes.CDLL('libcuda.so.1')\ncuda.cuInit(0)\n"
            "if os.fork() == 0: os._exit(cuda.cuCtxSynchronize())\n"
            "os.wait()\nraise RuntimeError('CUDA error: initialization error')"
        )
        self.expect(f"why {sys.executable} job.py", 1, "fork-after-init")

    def test_a_library_is_blamed_only_if_the_program_ends_with_it(self):
        for after in ("sleep=500", "plugin=libplugin.so,probe=0"):
            outcome = self.expect(f"why actor ?plugin=libcudnn.so.99,x {after} exit=3", 3)
            self.assertIn("could not find `libcudnn.so.99`", outcome.err)
        outcome = self.expect("why actor plugin=libcudnn.so.99,x", 1, "library-missing")
        self.assertEqual(outcome.findings[0]["confidence"], "likely")

    def test_a_statically_linked_address_sanitizer(self):
        for program, is_seen in (("actor_static_sanitizer", True), ("actor", False)):
            process = self.expect(f"why {program} start", 0).report["facts"]["run"]["processes"][0]
            self.assertEqual(process.get("has_address_sanitizer", False), is_seen)

    def test_a_debug_file_of_another_build_gives_no_line(self):
        split = "objcopy --only-keep-debug app app.debug; objcopy --strip-debug --add-gnu-debuglink=app.debug app"
        shutil.copy(PROGRAMS / "actor", self.folder / "app")
        self.assertIn("actor.cpp:", self.shell(f"{split}; cuwhy ./app start copy=0").err)
        outcome = self.shell("objcopy --only-keep-debug $PROGRAMS/actor_now app.debug; cuwhy ./app start copy=0")
        self.assertNotIn(".cpp:", outcome.err)

    def test_a_program_that_was_rebuilt_meanwhile_gives_no_line(self):
        script = "cp $PROGRAMS/actor app; ./app start copy=0; cp $PROGRAMS/actor_now app; exit 1"
        self.assertNotIn(".cpp:", self.expect(f"why sh -c '{script}'", 1, "invalid-argument").err)

    def test_a_scripts_name_says_nothing_of_the_machine(self):
        log = '$ python {0}.py\n  File "/venv/{0}.py", line 3, in f\nRuntimeError: No CUDA GPUs are available\n'
        causes = [self.shell("cuwhy explain --json", input=log.format(name)).causes for name in ("a", "docker", "wsl")]
        self.assertEqual(causes, [causes[0]] * 3)


class Advice(CuwhyTest):
    def test_a_fix_that_failed_is_not_advised(self):
        outcome = self.expect("CUDA_VISIBLE_DEVICES=4 why --prove actor start exit=2", 1, "devices-hidden")
        self.assertRegex(outcome.err, r"tried +with `unset CUDA_VISIBLE_DEVICES` this error was gone")
        self.assertNotIn("help", outcome.err)

    def test_one_difference_is_one_row(self):
        self.shell("for n in 0 7; do CUDA_VISIBLE_DEVICES=$n cuwhy --report $n.json actor start; done")
        rows = self.shell("cuwhy compare --json 0.json 7.json").report["overview"]
        self.assertEqual(
            [row["text"] for row in rows if "CUDA_VISIBLE" in row["text"]],
            [
                "`CUDA_VISIBLE_DEVICES=7`: in 1 of 1 failing runs, and 0 of 1 good ones;"
                " in good ones, `CUDA_VISIBLE_DEVICES=0`"
            ],
        )

    def test_markdown_of_a_comparison_masks_every_host_and_user(self):
        for number, host in enumerate(["gpu-1", "gpu-1-2.lab", "oak"]):
            report = self.shell(f"RANK={number} CUDA_CACHE_PATH=/x/user{host[0]} why actor start copy=0").report
            report["facts"]["identity"] |= {"host": host, "user": f"user{host[0]}"}
            (self.folder / f"{host}.json").write_text(json.dumps(report))
        text = self.shell("cuwhy compare --markdown gpu*.json oak.json").out
        self.assertRegex(text, r"rank 1 on <host\d>")
        self.assertNotRegex(text, r"gpu-1|>-2|oak|user[go]")
