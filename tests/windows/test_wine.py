"""cuwhy.exe under Wine. CUWHY_BUILD names the Windows build folder."""

import contextlib
import json
import os
import pty
import select
import shlex
import shutil
import subprocess
import time
from pathlib import Path

from harness import BUILD, PROGRAMS, CuwhyTest
from samples import dll, fatbin, zipped

WINE = {
    "WINEPREFIX": str(BUILD / "wine"),
    "WINEDEBUG": "-all",
    "LANG": "C.UTF-8",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
}
# Debian's `wine` is a script that prints advice about 32-bit programs.
LOADER = shutil.which("wine64", path="/usr/lib/wine:" + os.environ["PATH"]) or "wine"


def setUpModule():
    # Wine's own processes would otherwise hold the first test's pipes open.
    quiet = {
        "env": os.environ | WINE,
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.DEVNULL,
        "stderr": subprocess.DEVNULL,
    }
    Path(WINE["WINEPREFIX"]).mkdir(exist_ok=True)
    subprocess.run(["wineserver", "--persistent=60"], **quiet)
    subprocess.run([LOADER, "wineboot", "--init"], check=True, **quiet)


def tearDownModule():
    subprocess.run(["wineserver", "--kill"], env=os.environ | WINE)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class WineTest(CuwhyTest):
    def setUp(self):
        super().setUp()
        launcher = self.folder / "bin" / "cuwhy"
        launcher.parent.mkdir()
        launcher.write_text(f'#!/bin/sh\nexec {LOADER} {BUILD}/bin/cuwhy.exe "$@"\n')
        launcher.chmod(0o755)
        self.env = WINE | {"PATH": f"{launcher.parent}:/usr/bin:/bin", "HOME": str(self.folder)}
        self.env["WINEPATH"] = f"{windows_path(PROGRAMS)};{windows_path(PROGRAMS / 'fake')}"


class Files(WineTest):
    def test_check_explain_and_compare_with_unicode_names(self):
        (self.folder / "模型 é.whl").write_bytes(zipped({"a/k.dll": dll(code=fatbin("sm_75"))}))
        outcome = self.expect("cuwhy check --gpu sm_90 --json '模型 é.whl'", 1, "no-kernel-image")
        self.assertEqual(outcome.report["files"][0]["path"], "模型 é.whl")
        (self.folder / "лог.txt").write_text("CUDA error: device-side assert triggered\r\n", encoding="utf-16")
        self.expect("cuwhy explain --json лог.txt", 1, "kernel-fault")
        self.expect("cat лог.txt | cuwhy explain --json", 1, "kernel-fault")
        self.shell("cuwhy --report-dir отчёты actor; cuwhy --report-dir отчёты actor exit=3")
        self.assertIn("1 of 2 reports failed", self.expect("cuwhy compare отчёты", 0).out)

    def test_the_catalogue_is_the_same(self):
        page = Path(__file__).parents[2] / "docs" / "causes.md"
        self.assertEqual(self.shell("cuwhy causes --markdown").out, page.read_text())

    def test_a_missing_file(self):
        self.assertIn("cannot read gone.dll", self.expect("cuwhy check --gpu sm_90 gone.dll", 2).err)


class Doctor(WineTest):
    def test_a_working_driver_and_the_settings(self):
        key = r"HKLM\SYSTEM\CurrentControlSet\Control\GraphicsDrivers"
        self.expect(f"{LOADER} reg add '{key}' /v TdrDelay /t REG_DWORD /d 70000 /f", 0)
        self.env["WINEPATH"] += ";" + windows_path(PROGRAMS / "toolkit" / "bin")
        text = self.expect(r"CUDA_PATH='C:\gone' cuwhy doctor", 0).out
        for words in [
            "ran on 1 GPU",
            "Fake GPU",
            "busy for 70000 s",
            "cudart64_12.dll",
            r"C:\gone, which does not exist",
        ]:
            self.assertIn(words, text)

    def test_a_driver_that_hangs(self):
        outcome = self.shell("FAKE_CUDA=cuInit=hang cuwhy doctor --json --timeout 1")
        self.assertIn("did not return in time", json.dumps(outcome.findings))

    def test_without_a_driver_no_fix_is_for_linux(self):
        outcome = self.shell("WINEPATH= cuwhy doctor --json")
        self.assertEqual(outcome.status, 1)
        self.assertLessEqual(set(outcome.causes), {"no-gpu", "driver-not-installed"})
        self.assertNotRegex(json.dumps(outcome.findings), "libcuda|ldconfig|lspci|sudo|/sys")


class Run(WineTest):
    def test_arguments_and_the_status_pass_through(self):
        words = ["", "a b", 'say "hi"', "back\\", 'tricky\\"x y\\', "é模型", "%PATH%&^"]
        outcome = self.expect("why actor " + shlex.join(f"show={word}" for word in words) + " exit=7", 7)
        self.assertEqual(outcome.out, "".join(word.encode("utf-16-be").hex() + "." for word in words))
        self.assertIn("0xC0000005", self.shell("cuwhy actor exit=0xC0000005").err)
        self.expect("cuwhy no-such-program", 127)

    def test_a_batch_file_and_its_children(self):
        (self.folder / "my job.bat").write_text("@actor start sleep=700\r\n@exit /b 5\r\n")
        processes = self.expect("why 'my job'", 5).report["facts"]["run"]["processes"]
        self.assertRegex(processes[0]["driver"]["path"], r"fake\\nvcuda.dll$")

    def test_a_dll_missing_two_levels_down_and_the_proof_of_its_fix(self):
        self.env["CUDA_PATH"] = windows_path(PROGRAMS / "toolkit")
        outcome = self.shell("why --prove top")
        self.assertEqual(outcome.causes, ["library-missing"], outcome.err)
        self.assertNotIn("libcudart.so", outcome.err)
        self.assertRegex(outcome.err, "(?s)0xC0000135.*`middle.dll` needs `cudart64_12.dll`")
        fix = outcome.problems[0]["fixes"][0]
        self.assertEqual(fix["tried"], "worked")
        self.assertEqual(fix["command"], f'set "PATH={self.env["CUDA_PATH"]}\\bin;%PATH%"')
        self.assertIn('%PATH%" && top', outcome.err)

    def test_the_drivers_log_explains_a_failure(self):
        outcome = self.expect("CUDA_VISIBLE_DEVICES=5 why --prove actor start", 1, "devices-hidden")
        self.assertIn('set "CUDA_VISIBLE_DEVICES=" && actor start', outcome.err)
        self.expect("FAKE_CUDA=cuMemAlloc=2 CUDA_LOG_FILE=own.log why actor start alloc", 1, "out-of-memory")
        self.assertIn("cuMemAlloc", (self.folder / "own.log").read_text())
        self.assertEqual(list((BUILD / "wine").glob("drive_c/users/*/**/cuwhy-*.tmp")), [])

    def test_without_a_log_the_machine_is_tried(self):
        outcome = self.shell("FAKE_CUDA=cuInit=803 CUDA_LOG_FILE=NUL why actor load=nvcuda.dll sleep=300 start")
        finding = outcome.finding("driver-version-mismatch")
        self.assertEqual((finding["severity"], finding["confidence"]), ("error", "likely"))

    def test_another_failure_says_what_was_not_seen(self):
        self.assertRegex(self.expect("why actor start sleep=200 exit=3", 3).err, "no CUDA failure was seen.*no calls")

    def test_repeat(self):
        outcome = self.expect("why --repeat 6 actor show=a flaky", 1)
        self.assertEqual((outcome.out, "2 of 6 runs failed" in outcome.err), ("0061.", True))

    def test_options_that_need_the_recorder_are_refused(self):
        self.assertIn("only on Linux", self.expect("cuwhy --graphs g actor", 125).err)


class Hangs(WineTest):
    def test_a_real_deadlock_in_dllmain(self):
        outcome = self.expect("why --timeout 2 cmd /c actor pid load=stuck.dll", 124, "loader-lock-deadlock")
        self.assertRegex(
            outcome.text("loader-lock-deadlock"), "likely.*`DllMain` or a static constructor of `stuck.dll`"
        )
        self.assertIn("no process", self.expect(f"cuwhy attach {outcome.out.strip()}", 2).err)

    def test_it_is_announced_while_it_lasts(self):
        outcome = self.expect("why --hang-after 1 --timeout 4 actor load=stuck.dll", 124, "loader-lock-deadlock")
        self.assertRegex(outcome.err, "(?s)still running.*loader-lock-deadlock.*timed out")

    def test_attach(self):
        process = subprocess.Popen([LOADER, "actor", "pid", "load=stuck.dll"], env=self.env, stdout=subprocess.PIPE)
        self.addCleanup(lambda: (process.kill(), process.communicate()))
        self.expect(f"sleep 0.5; cuwhy attach --json {int(process.stdout.readline())}", 1, "loader-lock-deadlock")
        self.assertIsNone(process.poll())

    def test_control_c_in_a_console_gives_the_diagnosis_in_colour(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execvpe("cuwhy", ["cuwhy", "actor", "start", "sync"], self.env | {"FAKE_CUDA": "cuCtxSynchronize=hang"})
        time.sleep(6)
        os.write(terminal, b"\x03")
        shown = b""
        with contextlib.suppress(OSError):
            while select.select([terminal], [], [], 20)[0]:
                shown += os.read(terminal, 4096)
        os.close(terminal)
        os.waitpid(pid, 0)
        self.assertRegex(shown, rb"\x1b\[[\d;]+m[^\n]*error\[kernel-never-ends\]")

    def test_compiling_and_waiting_are_told_from_it(self):
        self.expect("FAKE_CUDA=cuModuleGetFunction=jit why --timeout 3 actor start kernel", 124, "jit-compile-stall")
        self.expect("FAKE_CUDA=cuCtxSynchronize=hang why --timeout 3 actor start sync", 124, "kernel-never-ends")

    def test_a_slow_dllmain_and_a_loop_of_waits_are_left_alone(self):
        self.assertEqual(self.expect("ONLY_SLOW=1 why --hang-after 0.5 actor load=stuck.dll", 0).findings, [])
        outcome = self.expect("FAKE_CUDA=cuCtxSynchronize=slow why --hang-after 3.5 actor start train=4", 0)
        self.assertEqual(outcome.findings, [])


class StartHeader(WineTest):
    def test_it_starts_from_main_and_refuses_in_dllmain(self):
        self.assertIn("started after 1: Fake GPU", self.expect(f"{LOADER} starter", 0).out)
        self.assertRegex(self.expect(f"{LOADER} actor load=starting.dll", 0).out, "^loader-lock-deadlock after 0")
