"""`run` and `why` leave files, watchers, pagers and job control as they would be without them."""

import ctypes
import fcntl
import os
import select
import signal
import struct
import subprocess
import termios

from support import needs, verdict
from test_live import AS_USER, PYTHON, LiveCase, staged

IN_CLOSE_WRITE = 8


@staged
class TouchNothingTest(LiveCase):
    def test_a_report_of_run_replaces_only_a_report(self):
        notes = self.write("NOTES.md", "mine\n")
        self.refused("run", "--report", notes, "--", "touch", "ran", naming="--force", code=125)
        self.assertFalse((self.tmp / "ran").exists())
        self.refused("run", "--report", "r.json", "--", "cp", notes, "r.json", naming="--force", code=125)
        self.assertEqual([notes.read_text(), (self.tmp / "r.json").read_text()], ["mine\n"] * 2)
        for flags in (("--force",), ()):
            self.sbdiag("run", *flags, "--report", notes, "--", "true")
            self.assertIn("## About this report", notes.read_text())

    def test_run_masks_its_report_and_its_bundle(self):
        path = self.write("quillbank/keep", "").with_name("a")
        self.sbdiag("run", "--mask", "quill.*?k", "--report", "r.md", "-o", "b.tar", "touch", path, code=1, **AS_USER)
        kept = (self.tmp / "r.md").read_text() + (self.tmp / "b.tar").read_bytes().decode()
        self.assertNotIn("quillbank", kept)
        self.assertEqual(verdict(self.analyze("b.tar"))[0], "permissions")

    @needs("less")
    def test_a_pager_gets_its_keys(self):
        self.env["TERM"] = "xterm"
        text = self.write("long", "line\n" * 500)
        for command in (("less", text), ("more", text), ("sh", "-c", f"cat {text} | less")):
            screen, device = os.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, device)
            fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
            process = self.start("setsid", "--ctty", self.program, "run", "--", *command, **streams)
            shown = b""
            while b"line" not in shown and select.select([screen], [], [], 60)[0]:
                shown += os.read(screen, 4096)
            os.write(screen, b"q")
            self.assertEqual(process.wait(60), 0, command)

    def test_a_command_can_seek_in_its_output_file_and_that_is_still_read(self):
        closed = self.write("closed/keep", "").with_name("a")
        script = (
            f"import os; os.write(1, b'ab'); os.pwrite(1, b'c', 0); os.system('echo; touch {closed} 2>&1'); exit(1)"
        )
        output = self.owned("app/out")
        with output.open("wb") as file:
            process = self.start(self.program, "run", "--", PYTHON, "-c", script, stdout=file, stderr=subprocess.PIPE)
            self.assertIn(b"File permissions blocked a write (likely)", process.communicate(timeout=60)[1])
        self.assertEqual(output.read_text().splitlines()[0], "cb")

    def test_a_stopped_command_stops_run(self):
        process = self.start(self.program, "run", "--", "sh", "-c", "kill -STOP $$")
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(60), 0)

    def test_why_wakes_no_watcher(self):
        with open("/proc/self/status") as status:
            if "NoNewPrivs:\t1" in status.read():
                self.skipTest("here only opening the file would show whether Landlock refuses it")
        path, libc = self.owned("app/main.js"), ctypes.CDLL(None)
        watcher = libc.inotify_init()
        self.addCleanup(os.close, watcher)
        libc.inotify_add_watch(watcher, bytes(path), IN_CLOSE_WRITE)
        self.assertIn("No incident", self.sbdiag("why", path, **AS_USER).stdout)
        self.sbdiag("why", "-", stdin=f"touch: cannot touch '{path}': Permission denied".encode(), **AS_USER)
        self.assertEqual(select.select([watcher], [], [], 0)[0], [])
        path.write_text("")
        self.assertEqual(select.select([watcher], [], [], 0)[0], [watcher])
