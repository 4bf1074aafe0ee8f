"""Fixes are pasted into the real shells that they are worded for."""

import shutil
import subprocess

from harness import PROGRAMS, CuwhyTest


class PastedFixes(CuwhyTest):
    def paste(self, shell, text):
        (self.folder / "pasted").write_text(text + "\n")
        return subprocess.run([shell, "pasted"], cwd=self.folder, env=self.env, capture_output=True, text=True)

    def check_shell(self, name):
        shell = shutil.which(name) or self.skipTest(f"{name} is not installed")
        self.env |= {"SHELL": shell, "CUDA_VISIBLE_DEVICES": "4"}
        self.assertNotEqual(self.paste(shell, "actor start").returncode, 0)
        fix = self.shell("why actor start").finding("devices-hidden")["fixes"][0]
        self.assertEqual(self.paste(shell, f"{fix['command']}\nactor start").returncode, 0, fix)
        del self.env["CUDA_VISIBLE_DEVICES"]

        kept = self.folder / "it's $a \\b !c"
        (self.folder / "stubs").mkdir()
        shutil.copy(PROGRAMS / "fake/libcuda.so.1", self.folder / "stubs")
        self.env |= {"LD_LIBRARY_PATH": f"{self.folder}/stubs:{kept}", "FAKE_CUDA": "cuInit=34"}
        fix = self.shell("why actor start").finding("stub-library")["fixes"][0]
        self.assertEqual(self.paste(shell, f"{fix['command']}\nprintenv LD_LIBRARY_PATH").stdout, f"{kept}\n", fix)

    def test_bash(self):
        self.check_shell("bash")

    def test_fish(self):
        self.check_shell("fish")

    def test_tcsh(self):
        self.check_shell("tcsh")
