"""The program, and whoever started it, must not notice cuwhy."""

import contextlib
import fcntl
import json
import os
import pty
import signal
import struct
import termios
import time
from pathlib import Path

from harness import CUWHY, CuwhyTest


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def live_members(group):
    members = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, its_group = status.read_text().rpartition(")")[2].split()[:3]
            members += [status.parent.name] if int(its_group) == group and state != "Z" else []
    return members


class StreamsAndStatus(CuwhyTest):
    def test_standard_streams_are_the_programs(self):
        outcome = self.shell("cuwhy sh -c 'cat; echo aside >&2'", input="text\n")
        self.assertEqual((outcome.out, outcome.err.splitlines()[0]), ("text\n", "aside"))

    def test_options_end_at_the_program(self):
        self.assertEqual(self.shell("cuwhy run -- printf '%s|' --report -- '' '[a,b]'").out, "--report|--||[a,b]|")
        self.assertEqual(self.shell("cuwhy --report=r.json printf '%s' --help").out, "--help")

    def test_exit_statuses(self):
        (self.folder / "data").write_text("")
        for command, status in [("sh -c 'exit 42'", 42), ("./data", 126), ("./absent", 127), ("absent", 127)]:
            self.assertEqual(self.shell(f"cuwhy {command}").status, status, command)
        for command in ["--bad true", "--report", "run", "--report no/such/folder.json touch ran"]:
            self.assertEqual(self.shell(f"cuwhy {command}").status, 125, command)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_crash_or_kill_gives_a_report_and_the_same_signal(self):
        for number in [signal.SIGSEGV, signal.SIGKILL]:
            self.expect(f"why actor start ?copy=0 raise={int(number)}", -number, "invalid-argument")

    def test_descriptors_masks_and_ignored_signals_are_inherited_unchanged(self):
        look = "bash -c 'grep ^Sig[BI] /proc/self/status; ls /proc/self/fd' 7</dev/null <&-"
        self.assertEqual(*[self.shell(f"trap '' HUP CHLD; {prefix} {look}").out for prefix in ["", "cuwhy"]])

    def test_a_pipe_closes_when_the_program_closes_it(self):
        process = self.start("sh", "-c", "echo ready; exec >&-; read line")
        self.assertEqual(process.stdout.read(), "")
        self.assertIsNone(process.poll())

    def test_it_returns_with_its_direct_child(self):
        process = self.start("sh", "-c", "exec 3<&0; cat <&3 & echo ready")
        self.assertEqual(process.wait(20), 0)

    def test_nothing_is_left_behind(self):
        self.env["TMPDIR"] = str(self.folder)
        process = self.start("actor", "start", "wait", "copy=0")
        process.communicate("\n")
        self.assertEqual(os.listdir(self.folder), ["report.json"])
        self.assertTrue(eventually(lambda: not live_members(process.pid)))


class Signals(CuwhyTest):
    def received(self, send):
        process = self.start("actor", "signals", "wait")
        send(process.pid)
        first = os.read(process.stdout.fileno(), 1).decode()
        time.sleep(0.2)  # a second delivery would come within this time
        return first + process.communicate("\n")[0]

    def test_a_signal_to_cuwhy_alone_is_passed_on(self):
        self.assertEqual(self.received(lambda pid: os.kill(pid, signal.SIGTERM)), "T")

    def test_a_signal_to_the_group_arrives_once(self):
        self.assertEqual(self.received(lambda pid: os.killpg(pid, signal.SIGINT)), "I")

    def test_a_report_is_saved_before_a_launchers_kill(self):
        process = self.start("actor", "signals", "start", "?copy=0", "wait")
        process.terminate()
        self.assertTrue(eventually(self.report.exists))
        os.killpg(process.pid, signal.SIGKILL)
        self.assertEqual(json.loads(self.report.read_text())["findings"][0]["cause"], "invalid-argument")

    def test_the_program_outlives_cuwhy(self):
        process = self.start("sh", "-c", "actor start wait launch=blur ?copy=0 sync && actor start sync && echo fine")
        process.kill()
        process.wait()
        self.assertEqual(process.communicate("\n"), ("fine\n", ""))


class TerminalTest(CuwhyTest):
    def open_terminal(self, command, columns=80):
        self.env.update(TERM="xterm", PS1="prompt> ")
        pid, self.terminal = pty.fork()
        if pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
            os.execvpe(command[0], command, self.env)
        self.addCleanup(os.waitpid, pid, 0)
        self.addCleanup(os.close, self.terminal)

    def read_until(self, text, typed=""):
        os.write(self.terminal, typed.encode())
        seen = b""
        signal.alarm(30)
        while text.encode() not in seen:
            seen += os.read(self.terminal, 4096)
        signal.alarm(0)
        return seen.decode()


class InATerminal(TerminalTest):
    def test_control_c_arrives_once(self):
        self.open_terminal([CUWHY, "actor", "signals", "wait"])
        self.read_until("ready")
        seen = self.read_until("I", "\x03")
        time.sleep(0.2)
        self.assertEqual((seen + self.read_until("exited 0", "\n")).count("I"), 1)

    def test_control_z_and_fg(self):
        self.open_terminal(["bash", "--norc", "-i"])
        self.read_until("ready", "cuwhy actor wait exit=5\n")
        self.read_until("Stopped", "\x1a")
        self.read_until("exit=5", "fg\n")
        self.assertIn("exited 5", self.read_until("exited 5", "\n"))

    def test_colour_and_a_narrow_window(self):
        self.open_terminal([CUWHY, "actor", "start", "copy=0"], 50)
        self.assertIn("\x1b[1;31merror[invalid-argument]", self.read_until("never"))
        self.env["NO_COLOR"] = "1"
        self.open_terminal([CUWHY, "actor", "start", "copy=0"], 50)
        lines = self.read_until("never").splitlines()
        self.assertEqual([line for line in lines if "\x1b" in line or (len(line) > 50 and " " in line.strip())], [])
