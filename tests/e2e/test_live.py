"""Real incidents on this kernel: staged as root, and met by an unprivileged user."""

import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import time
import unittest
from pathlib import Path

from support import SBDIAG, Case, needs, states, verdict

USER = 54321  # no account has it, so no other process does either
AS_USER = {"user": USER, "group": USER, "extra_groups": []}
PYTHON = "/usr/bin/python3"
staged = unittest.skipUnless(sys.platform == "linux" and os.geteuid() == 0, "staging needs root on Linux")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class LiveCase(Case):
    def setUp(self):
        super().setUp()
        self.program = shutil.copy(SBDIAG, self.tmp / "sbdiag")
        self.env["PATH"] = "/usr/bin:/bin"
        # LeakSanitizer cannot work in a process that has changed its user or is traced.
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"
        self.writer = shutil.copy(Path(__file__).with_name("writer.py"), self.tmp)

    def start(self, *command, **options):
        process = subprocess.Popen(list(map(str, command)), env=self.env, cwd=self.tmp, **{**AS_USER, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_writer(self, account, name):
        """Its errors go to a descriptor opened beforehand, which a new sandbox leaves usable."""
        folder = self.tmp / account
        process = self.start(PYTHON, self.writer, "session", folder, name, self.tmp / "data")
        self.wait_for_lines(folder / f"debug/{name}.txt", 5)
        return process

    def wait_for_lines(self, log, count):
        def lines():
            return len(log.read_text().splitlines()) if log.exists() else 0

        wanted = lines() + count
        wait_for(lambda: lines() >= wanted)

    def owned(self, name, mode=0o644):
        path = self.write(name, "data\n")
        for each in (path, path.parent):
            os.chown(each, USER, USER)
        path.chmod(mode)
        return path


@staged
class IncidentTest(LiveCase):
    def test_landlock_on_one_account_mid_run(self):
        sessions = {"a1": ".claude", "a2": ".claude", "b1": ".claude-b", "b2": ".claude-b"}
        writers = {name: self.start_writer(account, name) for name, account in sessions.items()}
        before = time.time()
        for name in ("b1", "b2"):
            writers[name].send_signal(signal.SIGUSR1)
        for name, account in sessions.items():
            self.wait_for_lines(self.tmp / account / f"debug/{name}.txt", 10)
        self.sbdiag("collect", **AS_USER)  # with no argument: it finds the accounts in its scratch home
        report = self.analyze("bundle.tar")
        incident = report["incidents"][0]
        self.assertEqual(verdict(report), ("linux-sandbox", "likely"))
        self.assertEqual(states(incident), {"a1": "unaffected", "a2": "unaffected", "b1": "affected", "b2": "affected"})
        self.assertEqual(incident["separated_by"], ["account", "sandboxed"])
        first_errors = [
            next(
                line for line in (self.tmp / f".claude-b/debug/{name}.txt").read_text().splitlines() if "ERROR" in line
            )
            for name in ("b1", "b2")
        ]
        self.assertEqual(incident["onset"]["first"][:19], min(first_errors)[:19])
        self.assertGreaterEqual(incident["onset"]["first"], time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(before)))


@staged
class WhyTest(LiveCase):
    def why(self, path, *arguments, **options):
        done = self.sbdiag("why", path, "--format", "json", *arguments, **{**AS_USER, **options})
        report = json.loads(done.stdout)
        self.probes = {probe["operation"]: probe for probe in report["probes"]}
        return (*verdict(report), report["incidents"][0]["target"] if report["incidents"] else None)

    def test_a_path_that_works_is_left_untouched(self):
        file = self.owned("d/f")
        for each in (file, file.parent):
            os.utime(each, (1, 1))
        before = file.stat(), file.parent.stat()
        self.assertEqual(self.why(file), ("none", None, None))
        self.assertEqual(self.why(file.parent), ("none", None, None))
        self.assertEqual((self.probes["list"]["observed"], self.probes["create"]["observed"]), (True, False))
        self.assertEqual((file.stat(), file.parent.stat()), before)
        self.why(file.parent, "--probe-create")
        self.assertEqual((self.probes["create"]["observed"], os.listdir(file.parent)), (True, ["f"]))

    def test_a_closed_ancestor_also_behind_a_link(self):
        file = self.owned("d/e/f")
        (self.tmp / "d").chmod(0)
        (self.tmp / "link").symlink_to(file)
        for path in (file, self.tmp / "link"):
            self.assertEqual(self.why(path), ("permissions", "confirmed", str(self.tmp / "d")))

    @needs("setfacl")
    def test_an_acl(self):
        file = self.write("f", "")
        file.chmod(0o666)
        subprocess.run(["setfacl", "-m", f"u:{USER}:---", file], check=True)
        self.assertEqual(self.why(file), ("permissions", "confirmed", str(file)))

    @needs("chattr")
    def test_an_immutable_file(self):
        file = self.owned("d/f")
        subprocess.run(["chattr", "+i", file], check=True)
        self.addCleanup(subprocess.run, ["chattr", "-i", file], check=True)
        self.assertEqual(self.why(file), ("permissions", "confirmed", str(file)))
        self.assertEqual(self.why(file, "--op", "read"), ("none", None, None))

    def test_a_file_cannot_be_listed(self):
        file = self.owned("d/f")
        for whose in ([], ["--pid", os.getpid()]):
            done = self.sbdiag("why", file, "--op", "list", *whose, code=1)
            self.assertIn(f"{file}: Not a directory", done.stderr)

    def test_a_fifo_does_not_block(self):
        os.mkfifo(self.tmp / "fifo")
        os.chown(self.tmp / "fifo", USER, USER)
        self.assertEqual(self.why("fifo"), ("none", None, None))
        self.assertFalse(self.probes["read"]["observed"])

    @needs("bwrap")
    def test_for_another_process(self):
        closed, own = self.write("closed", ""), self.owned("d/f")
        closed.chmod(0o600)
        plain = self.start("sleep", "600")
        root = {"user": 0, "group": 0}
        self.assertEqual(self.why(closed, "--pid", plain.pid, **root), ("permissions", "likely", str(closed)))
        self.assertFalse(self.probes["read"]["observed"])
        self.assertEqual(self.why(own, "--pid", plain.pid, **root), ("none", None, None))
        script = "echo $$; exec sleep 600"
        bound = self.start(
            "bwrap", "--die-with-parent", "--ro-bind", "/", "/", "sh", "-c", script, stdout=subprocess.PIPE
        )
        self.assertEqual(self.why(own, "--pid", int(bound.stdout.readline()), **root)[0], "linux-sandbox")


@staged
class RunTest(LiveCase):
    def run_(self, *command, code=1, flags=()):
        self.done = self.sbdiag("run", "--report", "r.json", *flags, "--", *command, code=code, **AS_USER)
        return verdict(json.loads((self.tmp / "r.json").read_text()))

    @needs("bwrap")
    def test_a_read_only_bind(self):
        self.assertEqual(self.run_("bwrap", "--ro-bind", "/", "/", "touch", self.owned("d/f"))[0], "linux-sandbox")
        self.assertIn(str(self.tmp / "d"), self.done.stderr)
        self.assertNotIn("/private", self.done.stderr)

    def test_a_home_in_an_odd_place_is_not_granted_whole(self):
        cache = self.owned(".cache/pack/index").parent
        sandbox = ["bwrap", "--ro-bind", "/", "/", "--"]
        self.sbdiag("run", "--report", "report.json", "--", *sandbox, "touch", cache / "new", code=1, **AS_USER)
        fix = json.loads((self.tmp / "report.json").read_text())["incidents"][0]["fixes"][0]
        self.assertIn(f"write access to {cache},", fix["text"])

    def test_a_home_in_an_odd_place_is_guarded_too(self):
        folder = self.owned(".config/autostart/a.desktop").parent
        sandbox = ["bwrap", "--ro-bind", "/", "/", "--"]
        self.sbdiag("run", "--report", "report.json", "--", *sandbox, "touch", folder / "new", code=1, **AS_USER)
        fix = json.loads((self.tmp / "report.json").read_text())["incidents"][0]["fixes"][0]
        self.assertEqual(fix["rule"], "guard")

    def test_landlock_and_its_bundle(self):
        found = self.run_(PYTHON, self.writer, "once", self.owned("d/f"), flags=("-o", "b.tar"))
        self.assertEqual(found, ("linux-sandbox", "likely"))
        self.assertEqual(verdict(self.analyze("b.tar")), found)

    @needs("strace")
    def test_a_silent_refusal_shows_with_trace(self):
        command = ("sh", "-c", f"{PYTHON} {self.writer} once {self.owned('d/f')} 2>&-")
        self.assertEqual(self.run_(*command)[0], "undetermined")
        self.assertEqual(self.run_(*command, flags=["--trace"])[0], "linux-sandbox")

    def test_a_root_owned_file(self):
        self.assertEqual(self.run_("sh", "-c", f"echo > {self.write('f', '')}", code=2), ("permissions", "confirmed"))

    def test_false_is_undetermined_and_true_is_quiet(self):
        self.assertEqual(self.run_("false", flags=("-o", "b.tar")), ("undetermined", None))
        self.assertIn("failed with status 1", self.analyze("b.tar")["verdict"]["summary"])
        self.assertNotIn("no denials", self.done.stderr.lower())
        self.assertEqual(self.run_("true", code=0), ("none", None))
        self.assertEqual(self.done.stdout + self.done.stderr, "")

    def test_a_flood_of_errors_is_cut_and_says_so(self):
        self.run_("sh", "-c", "yes 'a line of chatter that fills the buffer' | head -c 9000000 >&2; exit 1")
        sources = {source["name"]: source for source in json.loads((self.tmp / "r.json").read_text())["sources"]}
        self.assertEqual(sources["output.txt"]["status"], "truncated")
        self.assertIn("earlier bytes left out", sources["output.txt"]["detail"])

    def test_a_refusal_on_stdout_or_in_the_middle_of_a_flood(self):
        touch = f"touch {self.write('f', '')}"
        flood = "yes 'an error of no account' | head -n 400000"
        for script in (f"{touch} 2>&1", f"({flood}; {touch}; {flood}) >&2; exit 1"):
            self.assertEqual(self.run_("sh", "-c", script), ("permissions", "confirmed"))

    def test_paths_are_examined_where_no_errno_is_named(self):
        source, closed = self.write("source", "a\n"), self.write("closed/keep", "").parent
        self.assertEqual(
            self.run_("sh", "-c", f"sort -o {closed}/out {source} 2>&-", code=2), ("permissions", "likely")
        )
        self.assertIn(str(closed), self.done.stderr)
        # It may not be written either, but nothing says that it was to be.
        self.assertEqual(self.run_("grep", "b", source), ("undetermined", None))
        self.assertIn("--trace", self.done.stderr)
        self.assertNotIn("COMMAND", self.done.stderr)
        self.assertEqual(self.run_("cat", closed / "missing"), ("undetermined", None))

    def test_a_path_is_found_in_the_folder_that_the_command_was_sent_to(self):
        closed = self.write("closed/keep", "").parent
        self.assertEqual(self.run_("env", "-C", closed, "touch", "new")[0], "permissions")
        self.assertIn(str(closed), self.done.stderr)

    def test_a_closed_folder_on_path_and_a_program_that_may_not_run(self):
        closed = self.write("closed/keep", "").parent
        closed.chmod(0o700)
        self.env["PATH"] += f":{closed}"
        for command, code in ((("env", "nowhere"), 126), (("nowhere",), 125)):
            self.assertEqual(self.run_(*command, code=code)[0], "permissions")
            self.assertIn(str(closed), self.done.stderr)
        self.assertEqual(self.run_(self.owned("d/script"), code=125), ("permissions", "likely"))

    def test_an_error_that_is_only_printed_blames_no_sandbox(self):
        log = self.write("log", f"touch: cannot touch '{self.owned('d/f')}': Permission denied\n")
        self.assertNotIn(self.run_("sh", "-c", f"cat {log}; exit 1")[1], ("likely", "confirmed"))

    @needs("bwrap")
    def test_inside_a_sandbox_there_is_no_control(self):
        inside = ("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", self.program, "run", "--")
        errors = self.start(*inside, "touch", self.owned("d/f"), stderr=-1).communicate()[1].decode()
        self.assertIn("A Linux sandbox blocked a write (likely)", errors)
        self.assertNotIn("another disk", errors)

    def test_only_an_outline_of_the_command_is_kept(self):
        for program, code in (("false", 1), ("true", 0)):
            self.run_(program, "-pCANARY", "a CANARY", code=code, flags=("-o", "b.tar", "--force"))
            self.assertNotIn(b"CANARY", (self.tmp / "b.tar").read_bytes() + (self.tmp / "r.json").read_bytes())

    def test_order_closed_pipes_and_background_children_are_as_without_it(self):
        def start(script, **options):
            return self.start(self.program, "run", "--", "sh", "-c", script, **{"stdout": -1, "stderr": -2, **options})

        mixed = start("for i in 1 2 3; do echo o$i; echo e$i >&2; done")
        self.assertEqual(mixed.communicate()[0].split(), b"o1 e1 o2 e2 o3 e3".split())
        endless = start("exec yes >&2")
        endless.stdout.readline()
        endless.stdout.close()
        self.assertEqual(endless.wait(60), -signal.SIGPIPE)
        parent = start("(until [ -e go ]; do sleep 0.05; done; echo late >&2; echo alive) &")
        self.assertEqual(parent.wait(60), 0)
        self.write("go", "")
        self.assertEqual(parent.stdout.read(), b"late\nalive\n")
        with Path("/dev/full").open("wb") as full:
            self.assertEqual(start("echo lost", stdout=full, stderr=subprocess.DEVNULL).wait(60), 125)

    def test_stdio_status_and_signals_pass_through(self):
        done = self.sbdiag("run", "--", "sh", "-c", "cat; echo [e] >&2; exit 7", stdin=b"in", code=7, **AS_USER)
        self.assertEqual((done.stdout, done.stderr.splitlines()[0]), ("in", "[e]"))
        self.sbdiag("run", "--", "sh", "-c", "kill $$", code=-signal.SIGTERM, **AS_USER)
        self.refused("run", "--", "no-such-program", naming="no-such-program", code=125)
        script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.1; done"
        process = self.start(self.program, "run", "--", "sh", "-c", script, stdout=-1, stderr=subprocess.DEVNULL)
        process.stdout.readline()
        process.terminate()
        self.assertEqual(process.wait(60), 9)

    def test_a_terminal_stays_a_terminal(self):
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        process = self.start(self.program, "run", "--", "sh", "-c", "[ -t 1 ] && [ -t 2 ]", stdout=slave, stderr=slave)
        self.assertEqual(process.wait(60), 0)


@staged
class WatchTest(LiveCase):
    def watch(self, *arguments, launcher=(), **options):
        command = (*launcher, self.program, "watch", "--out-dir", "out", *arguments)
        self.process = self.start(*command, stdout=-1, stderr=-1, **options)
        self.assertIn(b"watching", self.process.stderr.readline())
        self.lines = queue.Queue()
        threading.Thread(target=lambda: [self.lines.put(line) for line in self.process.stdout], daemon=True).start()

    def expect(self, name):
        event = json.loads(self.lines.get(timeout=60))
        self.assertEqual(event["event"], name, event)
        return event

    def replace(self, name, content):
        self.write("next", json.dumps(content)).replace(self.tmp / name)

    def test_flags_onset_and_recovery_in_order(self):
        self.start_writer("a", "a1")
        doomed = self.start_writer("b", "b1")
        self.replace("b/.claude.json", {"cachedGrowthBookFeatures": {"gate": False, "same": 1}})
        self.watch("--account", "a", "--account", "b", "--on-event", "cat >> hook.jsonl")
        self.replace("b/.claude.json", {"cachedGrowthBookFeatures": {"same": 1, "gate": False}, "other": 1})
        self.wait_for_lines(self.tmp / "a/debug/a1.txt", 15)
        self.replace("b/.claude.json", {"cachedGrowthBookFeatures": {"gate": True, "same": 1}})
        self.assertEqual(self.expect("flags-changed")["flags"], ["gate"])
        doomed.send_signal(signal.SIGUSR1)
        onset = self.expect("onset")
        self.assertEqual(onset["sessions"], ["b1"])
        wait_for((self.tmp / onset["bundle"]).exists)
        doomed.kill()
        restarted = self.start_writer("b", "b1")
        self.assertEqual(self.expect("recovery")["sessions"], ["b1"])
        restarted.send_signal(signal.SIGUSR1)
        self.assertNotIn("bundle", self.expect("onset"))  # too soon after the first
        self.process.terminate()
        self.assertEqual(self.expect("summary")["onsets"], 2)
        self.assertEqual(self.process.wait(60), 0)
        report = self.analyze(onset["bundle"])
        self.assertEqual(verdict(report), ("linux-sandbox", "likely"))
        self.assertEqual(states(report["incidents"][0]), {"a1": "unaffected", "b1": "affected"})
        hooked = [json.loads(line)["event"] for line in (self.tmp / "hook.jsonl").read_text().splitlines()]
        self.assertEqual(hooked, ["flags-changed", "onset", "recovery", "onset"])

    def test_rotation_truncation_new_sessions_and_replacements(self):
        error = "cat: /a: Operation not permitted\n"
        for name in ("rotated", "cut"):
            self.write(f"a/debug/{name}.txt", error + "fine\n" * 5)
        sleeper = self.start(shutil.copy("/bin/sleep", self.tmp / "agent"), "600")
        self.watch("--account", "a", "--pid", sleeper.pid)
        (self.tmp / "a/debug/rotated.txt").rename(self.tmp / "old")
        for name, content in (("rotated", error), ("cut", "fine again\n" * 20 + error), ("new", error)):
            self.write(f"a/debug/{name}.txt", content)
            self.assertEqual(self.expect("onset")["sessions"], [name])
        self.replace("a/settings.json", {"sandbox": {"enabled": True}})
        self.assertEqual(self.expect("settings-changed")["settings"], ["sandbox.enabled"])
        (self.tmp / "agent").unlink()
        self.assertEqual(self.expect("binary-replaced")["pid"], sleeper.pid)

    def test_the_onset_bundle_sees_a_mount_made_during_the_watch(self):
        log, file = self.write("a/debug/s.txt", "fine\n"), self.owned("d/f")
        as_user = ("setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups")
        self.write("out/.keep", "").parent.chmod(0o777)
        self.watch("--account", "a", launcher=("unshare", "--mount", *as_user), user=0, group=0)
        inside = ["nsenter", "--mount", f"--target={self.process.pid}"]
        subprocess.run([*inside, "mount", "--bind", "-o", "ro", file.parent, file.parent], check=True)
        with log.open("a") as stream:
            stream.write(f"touch: cannot touch '{file}': Read-only file system\n")
        bundle = self.tmp / self.expect("onset")["bundle"]
        wait_for(bundle.exists)
        with tarfile.open(bundle) as archive:
            paths = map(json.loads, archive.extractfile("paths.jsonl"))
            self.assertTrue(next(path for path in paths if path["path"] == str(file))["read_only"])

    def test_a_killed_sbdiag_leaves_no_child(self):
        """The system's log tool is the one child that collect starts."""
        if not Path("/run/systemd/journal").exists() and not shutil.which("bwrap"):
            self.skipTest("bwrap is not installed")
        self.write("bin/journalctl", f"#!/bin/sh\necho $PPID $$ > {self.tmp}/pids\nexec sleep 600\n").chmod(0o755)
        self.env["PATH"] = f"{self.tmp}/bin:/usr/bin:/bin"
        view = ["--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", "/run/systemd/journal", "--tmpfs", "/var/log"]
        self.start("bwrap", *view, self.program, "collect", "--account", "a")
        wait_for(lambda: (self.tmp / "pids").exists() and (self.tmp / "pids").read_text())
        parent, child = map(int, (self.tmp / "pids").read_text().split())
        os.kill(parent, signal.SIGKILL)
        wait_for(lambda: not Path(f"/proc/{child}/exe").exists())
        self.assertFalse((self.tmp / "bundle.tar").exists())


@staged
class SudoTest(LiveCase):
    def test_a_bundle_is_its_callers_wherever_they_may_write(self) -> None:
        self.env.update(SUDO_UID=str(USER), SUDO_GID=str(USER))
        disk = self.disk()
        self.owned("own/f")
        self.write("roots/f", "")
        for name, owner in (("own/b.tar", USER), ("b.tar", USER), ("roots/b.tar", 0)):
            made = self.collect(disk, name=name).stat()
            self.assertEqual((made.st_uid, made.st_mode & 0o777), (owner, 0o600), name)
        self.assertEqual(verdict(self.analyze("own/b.tar", **AS_USER))[0], "seatbelt")


class SelftestTest(Case):
    def setUp(self):
        super().setUp()
        self.env.update(PATH="/usr/bin:/bin", ASAN_OPTIONS="detect_leaks=0")

    def test_it_passes_and_leaves_nothing(self):
        before = set(Path("/tmp").glob("sbdiag-??????"))
        self.assertRegex(self.sbdiag("selftest").stdout, r"selftest: [1-9]\d* ok, 0 failed")
        wait_for(lambda: set(Path("/tmp").glob("sbdiag-??????")) <= before)

    def test_it_fails_when_the_rules_are_wrong(self):
        rule = json.loads(self.sbdiag("rules", "show", "permissions-blocker-tested").stdout)
        self.write("rules/wrong.json", json.dumps({"diagnoses": [{**rule, "cause": "resource"}]}))
        output = self.sbdiag("selftest", "--rules", self.tmp / "rules", code=1).stdout
        self.assertRegex(output, r"mode bits.* permissions +resource.* FAILED")
