"""The command line as a newcomer meets it, and the commands that the README and docs show."""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import unittest

from support import ROOT, Case, needs

COMMANDS = ("collect", "analyze", "events", "why", "run", "hook", "doctor", "watch", "profile", "rules", "selftest")
DENIAL = b"Sandbox: a(1) deny(1) lsopen\n"
USER = {"user": 54322, "group": 54322, "extra_groups": []}
needs_a_user = unittest.skipUnless(sys.platform == "linux" and os.geteuid() == 0, "it needs a user of its own")


class CommandLineTest(Case):
    def test_help_has_examples_and_fits_80_columns(self):
        self.env["COLUMNS"] = "200"
        for arguments in ((), ("--help",), *((command, "--help") for command in (*COMMANDS, "completions"))):
            page = self.sbdiag(*arguments).stdout
            self.assertRegex(page, r"\A\w.* \w+ .*(?s:.*)\nExamples:\n  \S")
            self.assertEqual([line for line in page.splitlines() if len(line) > 80], [])
        self.assertTrue(self.sbdiag().stdout.startswith("sbdiag finds out"))
        self.assertEqual("pbpaste" in self.sbdiag().stdout, sys.platform == "darwin")

    def test_a_pipe_needs_no_dash(self):
        for command in ("analyze", "why", "events"):
            self.assertEqual(self.sbdiag(command, stdin=DENIAL).stdout, self.sbdiag(command, "-", stdin=DENIAL).stdout)

    def test_why_takes_an_errors_text(self):
        error = "cat: /Users/ren/Documents/a b: Operation not permitted"
        piped = self.sbdiag("why", "-", stdin=error.encode()).stdout
        self.assertIn("TCC", piped)
        self.assertEqual(self.sbdiag("why", error).stdout, piped)
        self.assertEqual(self.sbdiag("why", *error.split()).stdout, piped)
        self.assertIn("No incident", self.sbdiag("why", self.write("a: Permission denied", "")).stdout)
        self.refused("why", "no such file", naming="No such file")

    def test_why_says_that_it_waits_at_a_terminal(self):
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        os.write(master, DENIAL + b"\x04")
        command = [self.program, "why", "-"]
        done = subprocess.run(command, stdin=slave, capture_output=True, env=self.env, timeout=60, check=True)
        self.assertIn(b"Ctrl-D", done.stderr)
        self.assertIn(b"lsopen", done.stdout)

    def test_why_tries_to_run_a_script(self):
        for name in ("deploy.sh", "deploy")[: 2 if sys.platform == "linux" else 1]:
            report = json.loads(self.sbdiag("why", self.write(name, "#!/bin/sh\n"), "--format", "json").stdout)
            self.assertRegex(report["incidents"][0]["fixes"][0]["snippet"], r"^chmod u\+x ")
        self.assertIn("No incident", self.sbdiag("why", self.write("notes", "words\n")).stdout)

    def test_run_leaves_a_commands_flags_to_it(self):
        done = self.sbdiag("run", "--report", "r.md", "sh", "-c", 'echo "$@"', "-", "--version", "--", "-h")
        self.assertEqual(done.stdout, "--version -- -h\n")
        self.assertIn("wrote r.md", self.sbdiag("run", "--report=r.md", "false", code=1).stderr)
        self.refused("run", "--reprot", "r.md", "true", naming="Did you mean --report?", code=2)

    def test_mistakes_get_a_suggestion(self):
        self.refused("analyse", "x", naming="Did you mean analyze?", code=2)
        self.refused("analyze", "x", "--fromat", "json", naming="Did you mean --format?", code=2)
        self.refused("analyze", "x", "--format", "jsno", naming="Did you mean json?", code=2)
        self.refused("analyze", "x", "--since", "teatime", naming="--since", code=2)
        self.refused("analyze", naming="INPUT is required", code=2)

    def test_version(self):
        self.assertRegex(self.sbdiag("--version").stdout, r"\Asbdiag [\d.]+\nrules \w+\nbundle format 1\n\Z")

    def test_fail_on_incident(self):
        self.sbdiag("analyze", "-", "--fail-on-incident", stdin=DENIAL, code=3)
        self.sbdiag("analyze", "-", "--fail-on-incident", stdin=DENIAL.replace(b"a(", b"mds("))

    def test_a_window_and_a_focus_narrow_the_evidence(self):
        line = "2026-01-05 {}:00.000000+0900 0x1 Error 0x0 0 0 kernel: Sandbox: {}(1) deny(1) file-read-data /{}/f\n"
        log = self.write("log", line.format("08:00", "a", "a") + line.format("10:00", "b", "b"))
        for flags, target in (("--since 1h", "b"), ("--until 09:00", "a"), ("--process b", "b"), ("--path /b", "b")):
            denials = self.analyze(log, *flags.split())["denials"]
            self.assertEqual([d["target"] for d in denials if d["role"] == "causal"], [f"/{target}/f"], flags)

    def test_colour_follows_the_terminal(self):
        def on_terminal(**variables):
            master, slave = os.openpty()
            self.addCleanup(os.close, master)
            self.addCleanup(os.close, slave)
            # A Mac's terminal holds 1024 bytes and drops them when it is closed, so it is read while open.
            command, shown = [self.program, "analyze", self.write("log", DENIAL)], b""
            with subprocess.Popen(command, stdout=slave, env=variables) as process:
                while process.poll() is None or select.select([master], [], [], 0)[0]:
                    if select.select([master], [], [], 0.05)[0]:
                        shown += os.read(master, 4096)
            self.assertEqual(process.returncode, 0)
            self.assertIn(b"Seatbelt", shown)
            return shown

        self.assertIn(b"\x1b[1;33m(likely)\x1b[0m", on_terminal())
        self.assertNotIn(b"\x1b[", on_terminal(NO_COLOR="1"))

    def test_a_closed_pipe_is_silent(self):
        read, write = os.pipe()
        os.close(read)
        done = subprocess.run([self.program, "rules", "list"], stdout=write, stderr=subprocess.PIPE, check=False)
        os.close(write)
        self.assertEqual((done.returncode, done.stderr), (0, b""))

    def test_completions_the_man_page_and_the_manual_have_every_flag(self):
        flags = {f for c in COMMANDS for f in re.findall(r"(?m)^  (?:-\w, )?--([a-z-]+)", self.sbdiag(c, "-h").stdout)}
        flags.remove("help")
        self.assertGreater(len(flags), 20)
        texts = {kind: self.sbdiag("completions", kind).stdout for kind in ("bash", "zsh", "fish", "man")}
        for kind, text in {**texts, "manual": (ROOT / "docs/commands.md").read_text()}.items():
            self.assertEqual([flag for flag in flags if flag not in text.replace("\\-", "-")], [], kind)

    def test_bash_completes(self):
        script = self.sbdiag("completions", "bash").stdout
        script += "COMP_WORDS=(sbdiag analyze --format m); COMP_CWORD=3; _sbdiag sbdiag m --format; echo $COMPREPLY"
        self.assertEqual(subprocess.check_output(["bash", "-c", script], text=True), "markdown\n")

    @needs("fish")
    @needs("zsh")
    def test_fish_completes_and_zsh_parses(self):
        script = self.sbdiag("completions", "fish").stdout + "complete -C 'sbdiag why --pro'"
        self.assertIn("--probe-create", subprocess.check_output(["fish", "-c", script], text=True, env=self.env))
        subprocess.run(["zsh", "-n", self.write("_sbdiag", self.sbdiag("completions", "zsh").stdout)], check=True)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


class DocumentationTest(Case):
    @needs_a_user
    def test_the_readmes_examples_run(self):
        examples = re.findall(r"(?m)^((?:pbpaste \| )?sbdiag .*?)(?: +#.*)?$", "".join(blocks("README.md", "sh")))
        self.assertGreaterEqual(len(examples), 6)
        self.assertEqual(examples[0], "pbpaste | sbdiag why -")
        for name in ("pbpaste", "npm"):
            self.write(f"bin/{name}", "#!/bin/sh\necho 'cat: /a: Operation not permitted'\n").chmod(0o755)
        shutil.copy(self.program, self.tmp / "bin/sbdiag")
        self.write("Documents/data", "")
        self.write("agent.sb", "(version 1)(deny default)")
        self.env.update(PATH=f"{self.tmp}/bin:/usr/bin:/bin", ASAN_OPTIONS="detect_leaks=0")
        for example in examples:
            command = ["sh", "-c", example.replace("--for 3h", "--for 1s")]
            done = subprocess.run(command, env=self.env, cwd=self.tmp, capture_output=True, check=False, **USER)
            self.assertEqual(done.returncode, 0, (example, done.stderr))

    @needs_a_user
    @needs("chattr")
    def test_the_readmes_first_error_is_real(self):
        config = self.write("app/config.json", "{}")
        os.chown(config, USER["user"], USER["group"])
        if subprocess.run(["chattr", "+i", config], capture_output=True, check=False).returncode != 0:
            self.skipTest("the immutable flag cannot be set here")
        self.addCleanup(subprocess.run, ["chattr", "-i", config], check=True)
        self.program = shutil.copy(self.program, self.tmp / "sbdiag")
        self.env.update(ASAN_OPTIONS="detect_leaks=0")
        error = subprocess.run(
            ["tee", config], input=b"", capture_output=True, env=self.env, check=False, **USER
        ).stderr
        readme = (ROOT / "README.md").read_text()
        self.assertIn(error.decode().strip().replace(str(self.tmp), "/tmp"), readme)
        self.env["HOME"] = str(self.tmp / "home")
        report = self.sbdiag("why", "-", stdin=error, **USER).stdout.replace(str(self.tmp), "/tmp")
        self.assertEqual(report.split(), blocks("README.md", "text")[0].split())

    @needs_a_user
    def test_the_bug_template_works_twice(self):
        commands = re.findall(r"(?m)^    (sbdiag .*)", "".join(blocks("docs/tasks.md", "markdown")))
        self.assertEqual(len(commands), 2)
        shutil.copy(self.program, self.tmp / "sbdiag")
        self.env.update(PATH=f"{self.tmp}:/usr/bin:/bin", ASAN_OPTIONS="detect_leaks=0")
        for command in commands * 2:
            script = ["bash", "-o", "pipefail", "-c", command.replace("THE FAILING COMMAND", "true")]
            subprocess.run(script, env=self.env, cwd=self.tmp, capture_output=True, check=True, **USER)
            self.assertEqual("SHA-256" in (self.tmp / "report.md").read_text(), "collect" in command)

    def test_the_readmes_incident_is_real(self):
        self.assertIn(blocks("README.md", "text")[1], self.sbdiag("analyze", self.collect(self.disk())).stdout)

    def test_the_readme_lists_every_page_and_every_link_leads_somewhere(self):
        pages = sorted((ROOT / "docs").glob("*.md"))
        table = (ROOT / "README.md").read_text().partition("## Manual")[2]
        self.assertEqual([page.name for page in pages if f"(docs/{page.name})" not in table], [])
        for page in (ROOT / "README.md", *pages):
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), (page.name, file))
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)

    def test_the_manuals_rule_passes_its_check(self):
        rule = blocks("docs/rules.md", "json")[0]
        self.assertIn(", 0 failed", self.sbdiag("rules", "check", self.write("mine/a.json", rule).parent).stdout)
        broken = json.loads(rule)
        broken["diagnoses"][0]["misses"] = broken["diagnoses"][0]["fires"]
        self.write("mine/a.json", json.dumps(broken))
        self.assertIn("misses", self.sbdiag("rules", "check", "mine", code=1).stderr)
