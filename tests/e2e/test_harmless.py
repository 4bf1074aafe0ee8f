"""Programs that use the loader, signals and the terminal in unusual ways run as they do without cuwhy."""

import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD, CUWHY, CuwhyTest
from test_invisibility import TerminalTest, eventually


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Loader(CuwhyTest):
    def assert_same(self, command, status, out):
        for prefix in ("", "cuwhy"):
            outcome = self.shell(f"{prefix} {command}")
            self.assertEqual((outcome.status, outcome.out), (status, out), f"{prefix}: {outcome.err}")

    def test_a_child_that_inherits_the_module_lock_can_still_call_the_driver(self):
        self.assert_same("loader_user fork-in-walk", 0, "status 0\n")

    def test_the_recorders_own_walks_never_leave_a_child_the_lock(self):
        self.assert_same("loader_user fork-beside-look-ups", 0, "0 stuck\n")

    def test_a_driver_function_lies_in_the_driver(self):
        self.assert_same("loader_user where", 0, "libcuda.so.1 cuInit same\n" * 2)

    def test_a_preloaded_exit_hook_behind_the_recorder_still_runs(self):
        self.assert_same("""sh -c 'LD_PRELOAD=$LD_PRELOAD:$PROGRAMS/libexit_hook.so loader_user exit'""", 66, "")

    @unittest.skipUnless(shutil.which("musl-gcc"), "musl-tools is not installed")
    def test_a_musl_program_runs_and_its_glibc_child_is_recorded(self):
        source = "#include <unistd.h>\nint main(int n, char** words) { execvp(words[1], words + 1); }\n"
        self.shell("musl-gcc -x c - -o musl", input=source)
        self.expect("why sh -c './musl actor start copy=0'", 1, "invalid-argument")

    def test_a_folder_with_spaces_leaves_no_warning_and_no_file(self):
        shutil.copytree(BUILD / "bin", self.folder / "my tools")
        (self.folder / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.folder / "tmp")
        self.expect("'my tools/cuwhy' --report report.json actor start copy=0", 1, "invalid-argument")
        self.assertEqual(os.listdir(self.folder / "tmp"), [])
        late = "(read line <gate; env true; echo done) & :"
        outcome = self.shell(f"mkfifo gate; 'my tools/cuwhy' -q sh -c '{late}'; echo >gate")
        self.assertEqual((outcome.out, outcome.err), ("done\n", ""))


class Parent(CuwhyTest):
    def test_a_signal_to_the_parent_arrives_even_as_the_last_act(self):
        for name in ("USR1", "TERM", "RTMIN"):
            outcome = self.shell(f"trap 'echo got' {name}; cuwhy -q bash -c 'kill -{name} $PPID'; echo $?")
            self.assertEqual(outcome.out, "got\n0\n", name)

    def test_a_launcher_sees_the_stop_and_the_program_can_be_continued_by_its_own_id(self):
        process = self.start("sh", "-c", "echo ready; echo $$; kill -STOP $$; echo on")
        program = int(process.stdout.readline())
        self.assertTrue(eventually(lambda: state_of(process.pid) == "T"))
        os.kill(program, signal.SIGCONT)
        self.assertEqual((process.stdout.read(), process.wait()), ("on\n", 0))

    def test_a_stopped_program_still_times_out(self):
        self.assertEqual(self.shell("cuwhy --timeout 0.5 sh -c 'kill -STOP $$'").status, 124)


class JobControl(TerminalTest):
    def type_python(self, script):
        (self.folder / "job.py").write_text("import os, signal, time\n" + script)
        self.open_terminal(["bash", "--norc", "-i"])
        self.read_until("ready", f"cuwhy {sys.executable} {self.folder}/job.py\n")

    def test_a_new_group_leader_reads_stops_and_reads_again(self):
        self.type_python("os.setpgid(0, 0)\nprint('ready')\nfor _ in 'ab': print(input().upper())")
        self.read_until("ONE", "one\n")
        self.read_until("Stopped", "\x1a")
        self.read_until("job.py", "fg\n")
        self.assertIn("TWO", self.read_until("exited 0", "two\n"))

    def test_control_c_reaches_the_workers_of_a_new_group(self):
        self.type_python(
            "os.setpgrp()\nsignal.pthread_sigmask(signal.SIG_BLOCK, {2})\n"
            "if os.fork(): os.wait()\nelse: print('ready'); print('got', signal.sigwait({2}))"
        )
        self.assertIn("got 2", self.read_until("exited 0", "\x03"))

    def test_a_program_that_stops_itself_gives_the_prompt_back(self):
        self.type_python("print('ready'); input(); os.kill(os.getpid(), signal.SIGSTOP); print('on again')")
        self.read_until("Stopped", "\n")
        self.assertIn("on again", self.read_until("exited 0", "fg\n"))


class Quiet(CuwhyTest):
    def test_a_healthy_job_prints_nothing_and_still_gets_its_report(self):
        for options in ("", "--repeat 3", "--graphs g", "--hang-after 0.2"):
            outcome = self.expect(f"FAKE_CUDA=cuCtxSynchronize=slow why --quiet {options} actor start launch=a sync", 0)
            self.assertEqual((outcome.out, outcome.err, outcome.report["schema"]), ("", "", 1), options)

    def test_a_failure_and_a_warning_are_printed(self):
        self.assertIn("exited 3", self.shell("cuwhy -q actor exit=3").err)
        self.assertIn("warning[launch-config]", self.shell("cuwhy -q actor start ?launch=a,2048").err)


class Secrets(CuwhyTest):
    SECRET = "hf_ZxQwErTyUiOpAsDfGh12"

    def assert_kept_out(self, command, shown):
        for name in ("r.json", "r.md"):
            outcome = self.shell(command.replace("cuwhy ", f"cuwhy --report {name} "))
            text = (self.folder / name).read_text()
            self.assertEqual((shown in text, self.SECRET in text), (True, False), text)
        return outcome

    def test_only_the_terminal_shows_the_arguments_of_a_proven_fix(self):
        command = f"CUDA_VISIBLE_DEVICES=4 cuwhy --prove actor start launch={self.SECRET}"
        self.assertIn(f"actor start launch={self.SECRET})", self.assert_kept_out(command, "worked").err)

    def test_variables_are_recorded_by_their_whole_name(self):
        settings = f"CUDA_KEY={self.SECRET} XLA_PYTHON_CLIENT_KEY={self.SECRET} CUDA_MODULE_LOADING=EAGER"
        self.assert_kept_out(f"{settings} cuwhy actor start copy=0", "EAGER")

    def test_an_exception_keeps_only_a_gpu_librarys_words(self):
        for message, shown in [
            (f"upload from cuda:0 failed with {self.SECRET}", "RuntimeError"),
            (f"job {self.SECRET}: CUDA error: an illegal memory access was encountered; key {self.SECRET}", "illegal"),
        ]:
            (self.folder / "job.py").write_text(
                "import ctypes, os\nctypes.CDLL('libcuda.so.1').cuInit(0)\nraise RuntimeError(os.environ['M'])"
            )
            self.assert_kept_out(f"M='{message}' cuwhy {sys.executable} job.py", shown)

    def test_markdown_masks_the_values_in_a_quoted_command(self):
        log = f"$ docker run -e KEY={self.SECRET} --token {self.SECRET} app\nFound no NVIDIA driver on your system\n"
        text = subprocess.run([CUWHY, "explain", "--markdown"], input=log, capture_output=True, text=True).stdout
        self.assertIn("docker run -e KEY=<value> --token <value> app", text)
