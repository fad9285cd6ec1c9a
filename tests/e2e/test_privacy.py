"""What docs/privacy.md promises: words that are never kept, verdicts that redaction leaves alone, and safe fixes."""

import base64
import json
import os
import random
import re
import shutil
import string
import unicodedata
from datetime import datetime
from urllib.parse import quote

import transcripts
from support import CORPUS, ROOT, Case, members, needs_corpus, verdict
from test_live import AS_USER, PYTHON, LiveCase, staged
from transcripts import Step, stamp

FORMATS = ("text", "markdown", "html", "json")
REFUSED = "/home/ren/vault/a"
REFUSAL = f"EACCES: permission denied, open '{REFUSED}'"

# Each @@ becomes a random word.
COMMANDS = (
    "mysql -u @@ -p@@ @@",
    "tool @@ --name=@@ --to @@ -k @@ @@=@@ @@==",
    "TOKEN=@@ other=@@ tool '@@ @@' \"@@\" @@.@@ @@:@@",
    "echo @@ | sudo -S tool @@",
    "curl -H 'X-Own: @@' -d '{\"@@\": \"@@\"}' https://@@:@@@example.org/@@?@@=@@",
    "git commit -m '@@\n\n@@ @@; @@'",
    "git commit -m \"$(cat <<'EOF'\n1) @@ \"@@\n@@ it's (@@\n@@\nEOF\n)\"",
    "python3 - <<EOF\n@@ = '@@'\n@@(@@)\nEOF",
    "python3 -c 'print(\"@@\"); @@'",
    "bash -c 'tool @@ && tool @@' # @@",
    "for each in @@ @@; do tool $each @@; done",
    "if tool @@; then tool @@; fi",
    "case $1 in @@) tool @@;;\n@@|@@) tool;; esac",
    "(case $1 in (@@) tool;; @@) tool;; esac)",
    "keys=(@@ @@\n@@); tool @@ <<<@@",
    "printf $'@@\\'@@\n@@' | tool `echo @@` $(echo ')' @@)",
    "[[ @@ == @@ || @@ == @@ ]] && (( @@ > 1 )) && tool <(echo @@) ${A:-@@; @@ }",
    "psql postgres://@@:@@/@@@example.org/@@",
    "agent -p '/review @@ @@'",
    "ssh @@ \\\n  @@",
)
# Errors that quote a command which the evidence shows nowhere else, such as a build tool's child.
QUOTING_ERRORS = (
    f"Error: Command failed: tool @@ --to @@: {REFUSAL}",
    f"CalledProcessError: Command '['tool', '@@', '@@']' failed: {REFUSAL}",
    f'execve("{REFUSED}", ["tool", "@@", "@@ ] @@"], 0x7ffd /* 3 vars */) = -1 EACCES (Permission denied)',
    f'process "/bin/sh -c tool @@" did not complete: {REFUSAL}',
    f"exec_command failed for `/bin/zsh -lc 'tool @@'`: touch: {REFUSED}: Operation not permitted",
    f"/bin/sh -c 'tool @@': {REFUSAL}",
    "Command failed: /usr/bin/tool --to @@ @@: Permission denied",
    "./a.sh: line 3:  4242 Bad system call         (core dumped) tool @@ --to @@",
    "zsh: invalid system call  tool @@ --to @@: Operation not permitted",
    "Permission to use Bash with command tool @@ has been denied.",
)
# Refusals with a request, a login or an address beside them.
CROWDED_ERRORS = (
    '{"level":"error","msg":"' + REFUSAL + '","req":{"url":"/@@/@@","@@":"@@ @@","card":4111111111111111}}',
    'fatal: [a]: FAILED! => {"stdout": "@@ @@", "stderr": "' + REFUSAL + '"}',
    f"ERROR: {REFUSAL} in INSERT INTO @@ VALUES ('@@', '@@')",
    "mount_smbfs: //@@:@@@nas/share: Permission denied",
    "mount: '//svc:@@@nas/share': Permission denied",
    f"smbclient -U @@%@@: {REFUSAL}",
    f"{REFUSAL} with {{'db_pw': '@@'}} :secret=>\"@@\" ['ldapsearch', '-w', '@@'], password is @@",
    f"GET https://dl.example.org/@@/@@/a.tgz?@@=@@ failed: {REFUSAL}",
    "fatal: unable to access 'https://@@:@@@example.org/@@/': Could not resolve host: example.org",
    f'level=error user=@@ note="@@ @@" err="{REFUSAL}"',
    f"tool: @@ @@ @@: {REFUSAL} (@@ @@)",
)
LOG_LINES = (
    "[DEBUG] @@ @@ @@",
    "[DEBUG] config { apiKey: '@@', '@@': \"@@\" }",
    "[INFO] @@=@@ /@@/@@",
    '[DEBUG] hook input: {\n  "prompt": "@@",\n@@ error @@\n}',
    "@@ @@",
    "[WARN] slow answer to @@ @@",
    '[ERROR] hook failed: {"prompt":"@@ @@","command":"tool @@ /@@/@@"}',
    "[ERROR] @@ @@",
    '[DEBUG] user message: "@@ got EPERM: operation not permitted @@"',
    f"[ERROR] command tool -p@@ @@ failed: {REFUSAL} (@@)",
    '[ERROR] could not answer "@@ @@": EACCES: permission denied',
)


class Planter:
    def __init__(self, seed):
        self.random, self.words = random.Random(seed), []

    def word(self, _):
        letters = self.random.choice(
            (string.ascii_lowercase, string.ascii_letters, string.ascii_letters + string.digits)
        )
        # It starts in lower case, since a word in capitals before "=" is kept as a variable's name.
        self.words.append("q" + "".join(self.random.choices(letters, k=self.random.randint(7, 14))))
        return self.words[-1]

    def fill(self, template):
        return re.sub("@@", self.word, template)

    def steps(self):
        steps = []
        for template in COMMANDS:
            for exit_code, ending in ((0, ""), (1, ""), (1, REFUSAL)):
                command = self.fill(template)
                echo = f"Command failed: {command.splitlines()[0]}: " if ending and self.random.random() < 0.5 else ""
                output = self.fill("@@ @@\nerror: @@\n") + echo + ending + self.fill("\n@@")
                steps.append(Step(self.fill("@@ got EPERM @@"), self.fill("@@, @@"), command, output, exit_code))
        self.random.shuffle(steps)
        return steps

    def found_in(self, text):
        text += " ".join(base64.b64decode(tag).decode() for tag in re.findall(r"CMD64_([A-Za-z0-9+/=]+)", text))
        return [line for word in self.words if word in text for line in text.splitlines() if word in line]


class PlantedWordsTest(Case):
    def shared_forms(self, evidence):
        reports = [self.sbdiag("analyze", evidence, "--redact", "--format", name).stdout for name in FORMATS]
        return "\n".join([*reports, self.sbdiag("events", evidence, "--redact").stdout])

    def test_no_word_of_a_transcript_is_kept(self):
        for seed, agent in enumerate(transcripts.AGENTS * 2):
            with self.subTest(agent.__name__, seed=seed):
                planter, disk = Planter(seed), self.tmp / str(seed)
                file = agent(disk / "home/ren", planter.steps())
                bundle = self.collect(disk, "--no-redact", "--until", stamp(100))
                turns = [
                    json.loads(line)
                    for name, text in members(bundle).items()
                    if "turns" in name
                    for line in text.splitlines()
                ]
                self.assertEqual(sum(REFUSED in turn.get("output", "") for turn in turns), len(COMMANDS))
                self.assertEqual(planter.found_in(bundle.read_bytes().decode() + self.shared_forms(bundle)), [])
                if file:
                    self.assertEqual(planter.found_in(self.shared_forms(file) + self.sbdiag("events", file).stdout), [])

    def test_a_traceback_keeps_its_call_and_a_lookup_its_host(self):
        traceback = f"    open(a, 'w').write('whispered')\nPermissionError: [Errno 13] Permission denied: '{REFUSED}'"
        lookup = "curl: (6) Could not resolve host: a.example"
        steps = [Step("", "", "python3 a.py", traceback, 1), Step("", "", "curl a.example", lookup, 6)]
        transcripts.claude(self.tmp / "d/home/ren", steps)
        text = self.sbdiag("events", "--text", self.collect(self.tmp / "d")).stdout
        self.assertIn("open(a, 'w').write('…')", text)
        self.assertIn(lookup, text)

    def log_disk(self, planter):
        lines = [f"{stamp(n)} {planter.fill(line)}" for n, line in enumerate(LOG_LINES)]
        lines.append(f"{stamp(20)} [ERROR] API request failed: 529 overloaded, retrying in 30s")
        self.write("d/home/ren/.claude/debug/s1.txt", "\n".join(lines) + "\n")
        records = [
            {"time": stamp(n), "level": level, "msg": planter.fill(text), planter.fill("@@"): planter.fill("@@")}
            for n, (level, text) in enumerate((("info", "@@"), ("error", "@@ failed"), ("error", f"@@\n{REFUSAL}")))
        ]
        transcripts.write_lines(self.tmp / "d/home/ren/bot.log", records)
        return self.tmp / "d", "--log", "bot=/home/ren/bot.log", "--no-redact"

    def test_a_log_keeps_times_levels_plain_words_and_refusals(self):
        for seed in range(3):
            planter = Planter(seed)
            bundle = self.collect(*self.log_disk(planter))
            self.assertEqual(planter.found_in(bundle.read_bytes().decode() + self.shared_forms(bundle)), [])
        log = members(bundle)["sessions/claude/s1/log.txt"].decode()
        self.assertRegex(log, r"\A2026-07-21T09:00:00\S* \[DEBUG\]\n")
        self.assertIn("[ERROR] API request failed: 529 overloaded, retrying in 30s\n", log)
        failures = [event for event in self.events(bundle) if event["kind"] == "failure" and event["path"] == REFUSED]
        self.assertEqual([(each["error"], each["call"]) for each in failures], [("EACCES", "open")] * 2)
        self.assertIs(json.loads(members(bundle)["manifest.json"])["keep_text"], False)

    def test_keep_text_keeps_it_and_says_so(self):
        planter = Planter(0)
        said = self.sbdiag("collect", "--root", *self.log_disk(planter), "--keep-text").stdout
        self.assertIn("whole lines of session logs (--keep-text)", " ".join(said.split()))
        self.assertIs(json.loads(members(self.tmp / "bundle.tar")["manifest.json"])["keep_text"], True)
        self.assertIn(planter.words[0], self.sbdiag("events", "--text", "bundle.tar").stdout)

    def test_a_pasted_command_becomes_its_outline(self):
        planter = Planter(0)
        for template in ("tool -p@@ @@", "sandbox-exec -p '@@' tool @@", "echo @@ | srt tool --to=@@"):
            command = planter.fill(template)
            tag = base64.b64encode(command.encode()).decode()
            paste = self.write(
                "paste",
                f"ren@tern ~ % {command} {REFUSED}\nCommand failed: {command}: {REFUSAL}\n"
                f"Sandbox: tool(7) deny(1) file-read-data {REFUSED}\nCMD64_{tag}_END__a_SBX\n",
            )
            self.assertEqual(planter.found_in(self.shared_forms(paste)), [])
            self.assertRegex(self.analyze(paste, "--redact")["incidents"][0]["command"], "… /home/user1/vault/a$")
            self.assertEqual(self.analyze(paste)["incidents"][0]["command"], f"{command} {REFUSED}")

    def test_a_command_that_an_error_quotes_becomes_its_outline(self) -> None:
        planter = Planter(0)
        for n, template in enumerate(QUOTING_ERRORS):
            with self.subTest(template):
                error = planter.fill(template)
                paste = self.write("paste", f"{error}\n")
                self.assertIn(planter.words[-1], self.sbdiag("events", paste).stdout)
                self.assertEqual(planter.found_in(self.shared_forms(paste)), [])
                transcripts.claude(self.tmp / f"{n}/home/ren", [Step("", "", "make", error, 1)])
                self.write(f"{n}/home/ren/.claude/debug/s1.txt", f"{stamp(0)} [ERROR] {error}\n")
                bundle = self.collect(self.tmp / str(n))
                self.assertEqual(planter.found_in(bundle.read_bytes().decode()), [])
                self.assertNotEqual(verdict(self.analyze(bundle))[0], "none")

    def test_no_word_beside_a_refusal_is_kept(self):
        for seed, template in enumerate(CROWDED_ERRORS * 2):
            with self.subTest(template, seed=seed):
                planter = Planter(seed)
                error = planter.fill(template)
                planter.words.append("4111111111111111")
                transcripts.claude(self.tmp / f"{seed}/home/ren", [Step("", "", "make", error, 1)])
                bundle = self.collect(self.tmp / str(seed))
                shared = bundle.read_bytes().decode() + self.shared_forms(self.write("paste", f"{error}\n"))
                self.assertEqual(planter.found_in(shared), [])
                self.assertGreater(self.analyze(bundle)["totals"]["failures"], 0)

    def test_nothing_is_named_that_has_no_part_in_the_fault(self):
        planter = Planter(0)
        home = self.tmp / "d/home/ren"
        healthy = transcripts.claude(home, [Step("", "", planter.fill("./@@.sh && @@ ~/@@/a"), "", n) for n in (0, 1)])
        project = planter.fill("@@/@@")
        text = healthy.read_text().replace("shop", project).replace('"s1"', '"s2"')
        self.write(f"d/home/ren/.claude/projects/-home-ren-{project.replace('/', '-')}/s2.jsonl", text)
        self.write(
            f"d/home/ren/{project}/.claude/settings.json",
            planter.fill('{"sandbox": {"filesystem": {"allowWrite": ["~/@@"]}}}'),
        )
        hidden = {"denyRead": [planter.fill("~/Documents/@@"), "~/vault"]}
        settings = {
            "sandbox": {"enabled": True, "filesystem": hidden},
            "permissions": {"deny": [planter.fill("Read(~/@@/**)")]},
        }
        for file in (
            self.write("d/home/ren/.claude/settings.json", json.dumps(settings)),
            self.write(planter.fill("d/home/ren/.claude/agents/@@.md"), ""),
        ):
            os.utime(file, (transcripts.moment(-9).timestamp(),) * 2)
        transcripts.claude(home, [Step("", "", "make", REFUSAL, 1)])
        bundle = self.collect(self.tmp / "d")
        self.assertEqual(planter.found_in(bundle.read_bytes().decode() + self.shared_forms(bundle)), [])
        self.assertEqual(verdict(self.analyze(bundle)), ("linux-sandbox", "confirmed"))

    def test_codexs_wrapper_of_a_denial_is_cut_like_any_output(self):
        planter = Planter(0)
        file = transcripts.codex(self.tmp / "d/home/ren", [Step("", "", "make", "OUTPUT", 1)])
        printed = json.dumps(planter.fill("@@\n" * 200) + f"{REFUSAL}\n/home/ren/b.go:1\n")
        records = [json.loads(line) for line in file.read_text().splitlines()]
        for payload in (record["payload"] for record in records if "output" in record["payload"]):
            payload["output"] = f"exec_command failed for `sh -c 'make /a'`: SandboxDenied {{ message: {printed} }}"
        transcripts.write_lines(file, records)
        bundle = self.collect(self.tmp / "d", "--no-redact")
        turns = [line for name, text in members(bundle).items() if "turns" in name for line in text.splitlines()]
        self.assertEqual([turn["output"] for turn in map(json.loads, turns) if "output" in turn], [f"{REFUSAL}\n"])

    def test_a_refusal_in_unknown_words_is_no_all_clear(self):
        for output, cause in (("tool: launch vetoed by the gate", "undetermined"), ("2 tests failed", "none")):
            transcripts.claude(self.tmp / "d/home/ren", [Step("", "", "tool", output, 1)])
            bundle = self.collect(self.tmp / "d")
            self.assertNotIn(b"gate", bundle.read_bytes())
            report = self.analyze(bundle)
            self.assertEqual((verdict(report)[0], report["totals"]["unexplained_calls"]), (cause, 1))

    def test_every_pasted_command_is_hidden_in_the_errors_that_repeat_it(self) -> None:
        planter = Planter(0)
        commands = [planter.fill(template) for template in ("one @@", "two -k @@ @@")]
        paste = self.write("paste", "".join(f"$ {command}\n{command}: {REFUSAL}\n" for command in commands))
        self.assertEqual(planter.found_in(self.shared_forms(paste)), [])
        self.assertIn("…: EACCES", self.shared_forms(paste))

    def test_a_crash_report_gives_only_why_the_program_was_ended(self) -> None:
        planter = Planter(0)
        head = {"app_name": "tool", "timestamp": "2026-07-21 09:00:00.00 +0000", "bug_type": "309", "incident_id": "@@"}
        reason = "'/Users/okafor/a.dylib' not valid for use in process: mapped file has different Team IDs"
        body = {
            "procName": "tool",
            "crashReporterKey": "@@",
            "asi": {"a": ["@@"]},
            "threads": [{"name": "@@"}],
            "termination": {"namespace": "DYLD", "reasons": [reason]},
        }
        text = "\n".join(json.dumps(part, separators=(",", ":")) for part in (head, body))
        shared = self.shared_forms(self.write("tool.ips", planter.fill(text)))
        self.assertEqual(planter.found_in(shared), [])
        self.assertIn("not valid for use in process", shared)
        self.assertNotIn("okafor", shared)

    def test_settings_keep_no_arguments_and_reports_list_no_hosts(self):
        planter = Planter(0)
        sandbox = {
            "excludedCommands": [planter.fill("tool @@ @@"), "docker:*"],
            "ignoreViolations": {planter.fill("tool @@"): ["/usr/bin"]},
            "network": {"allowedDomains": ["partner.example.org"]},
        }
        self.write("d/home/ren/.claude/settings.json", json.dumps({"sandbox": sandbox}))
        transcripts.claude(self.tmp / "d/home/ren", [Step("", "", "tool", REFUSAL, 1)])
        bundle = self.collect(self.tmp / "d")
        self.assertEqual(planter.found_in(bundle.read_bytes().decode()), [])
        self.assertIn('excludedCommands = ["tool","docker"]', self.sbdiag("events", "--text", bundle).stdout)
        self.assertNotIn("partner", self.sbdiag("analyze", bundle, "--format", "markdown").stdout)


@staged
class LivePlantedWordsTest(LiveCase):
    def setUp(self) -> None:
        super().setUp()
        self.planter = Planter(0)
        self.closed = self.write("closed/keep", "").parent / "a"
        self.refusal = f"EACCES: permission denied, open '{self.closed}'"

    def test_run_keeps_no_argument_that_its_command_repeats(self) -> None:
        tool = self.write("tool.py", f'import sys; sys.exit(" ".join(sys.argv[1:]) + ": {self.refusal}")')
        words = self.planter.fill("@@ -p@@ --to=@@ @@").split()
        for n, command in enumerate(([PYTHON, tool, *words], ["sh", "-c", f'{PYTHON} {tool} "$@"', "sh", *words])):
            self.sbdiag("run", "-o", f"{n}.tar", "--report", "r.md", "--", *command, code=1, **AS_USER)
            kept = (self.tmp / f"{n}.tar").read_bytes().decode() + (self.tmp / "r.md").read_text()
            self.assertEqual(self.planter.found_in(kept), [])
            self.assertEqual(self.analyze(f"{n}.tar")["incidents"][0]["target"], str(self.closed.parent))

    def test_the_hook_keeps_and_tells_no_argument(self) -> None:
        journal = self.tmp / ".local/state/sbdiag/journal"
        for n, template in enumerate(COMMANDS):
            command = self.planter.fill(template)
            call = {
                "session_id": f"s{n}",
                "cwd": str(self.tmp),
                "hook_event_name": "PostToolUseFailure",
                "tool_name": "Bash",
                "tool_input": {"command": command, "description": self.planter.fill("@@")},
                "error": self.planter.fill("Exit code 1\n@@\n") + f"{command.splitlines()[0]}: {self.refusal}",
            }
            told = self.sbdiag("hook", "claude", stdin=json.dumps(call).encode(), **AS_USER).stdout
            self.assertEqual(self.planter.found_in(told), [])
        entries = [entry.read_text() for entry in journal.iterdir()]
        # On a busy machine the hook may give up on some.
        self.assertTrue(any(str(self.closed) in entry for entry in entries))
        self.assertEqual(self.planter.found_in("".join(entries)), [])

    def test_the_journal_keeps_no_word_beside_a_refusal(self):
        for n, template in enumerate(CROWDED_ERRORS):
            error = self.planter.fill(template).replace(REFUSED, str(self.closed))
            call = {
                "session_id": f"s{n}",
                "cwd": str(self.tmp),
                "hook_event_name": "PostToolUseFailure",
                "tool_name": "Bash",
                "tool_input": {"command": "make"},
                "error": f"Exit code 1\n{error}",
            }
            told = self.sbdiag("hook", "claude", stdin=json.dumps(call).encode(), **AS_USER).stdout
            self.assertEqual(self.planter.found_in(told), [])
        entries = "".join(entry.read_text() for entry in (self.tmp / ".local/state/sbdiag/journal").iterdir())
        self.assertIn(str(self.closed), entries)
        self.assertEqual(self.planter.found_in(entries), [])

    def test_why_shows_a_pasted_command_as_its_outline(self) -> None:
        command = self.planter.fill("tool @@")
        text = f"$ {command}\n{command}: {self.refusal}\n".encode()
        for name in ("markdown", "html"):
            said = self.sbdiag("why", "-", "--format", name, stdin=text, **AS_USER).stdout
            self.assertIn("tool …", said)
            self.assertEqual(self.planter.found_in(said), [])


class ReadingTest(Case):
    def test_collect_counts_the_text_that_events_prints(self):
        transcripts.claude(self.tmp / "d/home/ren", [Step("", "", f"cat -n {REFUSED} word", f"cat: {REFUSAL}", 1)])
        said = self.sbdiag("collect", "--root", "d", "--verbose").stdout
        self.assertIn("sbdiag events --text bundle.tar", said)
        text = self.sbdiag("events", "--text", "bundle.tar").stdout
        headings = re.findall(r"(?m)^\S.*", text)
        self.assertEqual(re.findall(r"(?m)^ +(\S.*: \d+ lines?, .*)", said), headings)
        self.assertIn("Refusals that commands printed: 1 line, 0.1 kB", headings)
        self.assertIn("\n  cat -n /home/user1/vault/a …\n", text)
        self.refused("events", "--text", self.write("a", "words"), naming="a: not a bundle")

    def test_a_bundle_of_the_first_release_shows_its_text_and_opens_whole(self):
        bundle = ROOT / "fixtures/bundles/format-1.tar.gz"
        self.assertIn("\n  [DEBUG] checkpoint written\n", self.sbdiag("events", "--text", bundle).stdout)
        written = json.loads(members(bundle)["manifest.json"])["sources"]
        read = {source["name"]: source["status"] for source in self.analyze(bundle)["sources"]}
        self.assertEqual(read, {source["name"]: source["status"] for source in written})

    def test_a_bundle_with_whole_refusal_lines_opens_whole(self):
        bundle = ROOT / "fixtures/bundles/format-1-outlines.tar.gz"
        written = json.loads(members(bundle)["manifest.json"])["sources"]
        report = self.analyze(bundle)
        read = {source["name"]: source["status"] for source in report["sources"]}
        self.assertEqual(read, {source["name"]: source["status"] for source in written})
        self.assertEqual(verdict(report), ("seatbelt", "possible"))

    def test_a_report_replaces_only_a_report(self):
        for evidence in (
            self.write("a", f"cat: {REFUSAL}"),
            ROOT / "fixtures/bundles/format-1.tar.gz",
            self.collect(self.disk([])),
        ):
            for name in (*FORMATS, "text"):
                self.sbdiag("analyze", evidence, "--format", name, "-o", "report")
        for text in ("# Notes\n", "Notes\n" + (self.tmp / "report").read_text() + "More notes\n"):
            notes = self.write("notes.md", text)
            self.refused("analyze", "a", "-o", notes, naming="--force")
            self.assertEqual(notes.read_text(), text)
        self.sbdiag("analyze", "a", "-o", notes, "--force")
        self.assertIn("## About this report", notes.read_text())


class AliasTest(Case):
    def test_bundles_and_accounts_named_after_people(self):
        disk = self.disk()
        (disk / "Users/dana/.claude-two").rename(disk / "Users/dana/.claude-ines.okafor")
        bundles = [
            self.collect(disk, "--since", f"{n}h", name=name)
            for n, name in ((20, "okafor.tar"), (21, "tove-laptop.tgz"))
        ]
        self.assertNotIn(b"okafor/", bundles[0].read_bytes())
        for said in (self.sbdiag("analyze", *bundles, "--format", "html"), self.sbdiag("events", *bundles, "--redact")):
            self.assertNotRegex(said.stdout, "okafor|tove")
            self.assertIn("machine2.tgz", said.stdout)

    def test_a_name_is_hidden_in_each_of_its_spellings(self):
        for name, flags in (("Özil", ()), ("josé", ()), ("ren", ("--mask", "Müller AG"))):
            hidden = flags[1] if flags else name
            forms = [unicodedata.normalize(form, hidden) for form in ("NFC", "NFD")]
            folders = "/".join(f"{form}-notes" for form in (*forms, *map(quote, forms)))
            paste = self.write("paste", f"cp: /Users/{name}/w/{folders}/a: Operation not permitted\n")
            target = self.analyze(paste, "--redact", *flags)["incidents"][0]["target"]
            self.assertEqual(target, "/Users/user1/w/" + ("[masked]-notes/" if flags else "user1-notes/") * 4 + "a")

    def test_a_tilde_never_stands_for_anothers_home(self):
        for prompt in ("ren@tern /tmp % cat a\n", "cat: /Users/ren/b/a: Permission denied\n"):
            paste = self.write("paste", f"{prompt}cat: /Users/ines/b/a: Permission denied\n")
            for incident in self.analyze(paste, "--redact")["incidents"]:
                code = [incident["next_command"], *(fix["snippet"] for fix in incident["fixes"])]
                self.assertIn("/Users/user", " ".join(code))
                self.assertNotIn("~", " ".join(code))

    def test_a_snippet_with_an_alias_says_so(self):
        paste = self.write("paste", "Sandbox: a(1) deny(1) file-read-data /media/ines/disk/a")
        fix = self.analyze(paste, "--redact")["incidents"][0]["fixes"][0]
        self.assertIn("/media/user1/", fix["snippet"])
        self.assertIn("If user1 stands for a redacted name", fix["text"])

    def diagnosis(self, *arguments):
        report = self.analyze(*arguments)
        return verdict(report), sorted((each["cause"], each["grade"] or "") for each in report["incidents"])

    @needs_corpus
    def test_redaction_changes_no_verdict(self):
        labels = [
            label for name in ("cases", "field", "traps", "agents") for label in (CORPUS / name).glob("*/expected.json")
        ]
        self.assertGreater(len(labels), 100)
        for label in sorted(labels):
            with self.subTest(label.parent.name):
                if (label.parent / "disk").is_dir():
                    since, until = json.loads(label.read_text())["window"]
                    disk = shutil.copytree(label.parent / "disk", self.tmp / label.parent.name)
                    for path in sorted(disk.rglob("*"), reverse=True):
                        os.utime(path, (datetime.fromisoformat(until).timestamp(),) * 2)
                        path.rename(path.with_name(re.sub("^dot-", ".", path.name)))
                    window = ("--since", since, "--until", until)
                    before = self.diagnosis(self.collect(disk, *window, "--no-redact", "--keep-text"))
                    after = self.diagnosis(self.collect(disk, *window), "--redact")
                else:
                    before = self.diagnosis(label.parent / "evidence")
                    after = self.diagnosis(label.parent / "evidence", "--redact")
                self.assertEqual(after, before)


class GuardTest(Case):
    def snippets(self, operation, path):
        paste = (
            f"ren@tern ~ % tool\ntool: {path}: Operation not permitted\nSandbox: tool(5) deny(1) {operation} {path}\n"
        )
        return [
            fix["snippet"] for fix in self.analyze("-", stdin=paste.encode())["incidents"][0]["fixes"] if fix["snippet"]
        ]

    def test_only_what_cannot_be_the_systems_is_taken_from_root(self):
        def taken(path):
            paste = f"$ touch {path}\ntouch: {path}: Permission denied\n-rw-r--r-- 1 root root 1 Jan  5 10:00 {path}\n"
            fixes = self.analyze("-", stdin=paste.encode())["incidents"][0]["fixes"]
            return any("chown" in fix["snippet"] for fix in fixes)

        ours = ["node_modules", ".venv", "/home/ren/.npm"]
        theirs = ["sudoers", ".", "/dev/kvm", "/var/cache/apt", "/nix", "/mnt/c", "/var/mail/ines"]
        self.assertEqual([path for path in ours + theirs if taken(path)], ours)

    def test_no_snippet_opens_credentials_or_a_way_out(self):
        guarded = {
            "file-write-create": (
                "/Users/ren/w/.envrc /Users/ren/w/.git/modules/a/hooks/b /Users/ren/.bashrc.d/a /users/ren/.zshrc"
                " /var/home/ren/.bashrc /var/home/ines/a /Users/ren/.nvm/versions/node/v22/bin/a /dev/disk0"
            ),
            "file-read-data": "/Users/ren/.claude.json /Users/ren/snap/firefox/a /private/etc/ssh/ssh_host_rsa_key",
            "network-outbound": "/private/tmp/ssh-a/agent.1 /Users/ren/.orbstack/run/a.sock",
        }
        for operation, paths in guarded.items():
            self.assertNotEqual(self.snippets(operation, "/Users/ren/w/a"), [])
            for path in paths.split():
                self.assertEqual(self.snippets(operation, path), [], path)

    def fixes(self, paste: str) -> list[dict[str, str]]:
        return self.analyze("-", stdin=paste.encode())["incidents"][0]["fixes"]

    def assert_withheld(self, paste: str, unsaid: str) -> None:
        fixes = self.fixes(paste)
        self.assertIn("guard", [fix["rule"] for fix in fixes], paste)
        self.assertNotIn(unsaid, " ".join(fix["text"] + fix["snippet"] for fix in fixes))

    def test_a_cache_is_opened_without_the_programs_beside_it(self) -> None:
        def paste(path: str) -> str:
            return f"ren@tern:~/w$ srt tool\ntouch: cannot touch '/home/ren/{path}': Read-only file system\n"

        for cache in (".cargo/registry", "go/pkg", ".bun/install/cache", ".m2/repository"):
            self.assertIn(f'["/home/ren/{cache}"]', self.fixes(paste(f"{cache}/a/b"))[0]["snippet"])
        self.assert_withheld(paste(".cargo/.package-cache"), "allowWrite")
        for place in ("miniconda3/bin", ".rustup", ".local/pipx", ".vscode", ".config/direnv", ".gem", ".s?h", "**"):
            self.assertEqual([fix["snippet"] for fix in self.fixes(paste(f"{place}/a")) if fix["snippet"]], [], place)
        self.assertIn("add it to filesystem.allowWrite yourself", self.fixes(paste(".rustup/a"))[0]["text"])

    def test_no_snippet_grants_a_power_that_leads_out(self) -> None:
        for request in ("lsopen", "job-creation", "appleevent-send com.apple.Terminal"):
            self.assert_withheld(f"Sandbox: tool(5) deny(1) {request}\n", "(allow")
        self.assertIn("(allow", self.fixes("Sandbox: tool(5) deny(1) appleevent-send com.apple.Music\n")[0]["snippet"])
        mount = self.fixes("$ docker run a\nmount: /mnt: permission denied.\n")
        self.assertEqual([fix["snippet"] for fix in mount if fix["snippet"] or fix["rule"] == "guard"], [""])
        ipc = "$ {0} a\n<sandbox_violations>\n{0}(5) deny(1) ipc-sysv-shm\nFATAL: shmget: Operation not permitted\n"
        for runner in ("python3", "npm", "make", "git", "docker", "own-script"):
            self.assert_withheld(ipc.format(runner), '"excludedCommands"')
        self.assertIn('"initdb *"', self.fixes(ipc.format("initdb"))[0]["snippet"])

    def test_advice_in_words_passes_the_guard_too(self) -> None:
        for error in (
            "chmod: changing permissions of '/etc/sudoers': Operation not permitted",
            "cat: /home/ines/a: Permission denied",
            "fatal: detected dubious ownership in repository at '/home/ines/w'",
        ):
            self.assert_withheld(f"ren@tern:~$ tool\n{error}\n", "chown")
        own = self.fixes("ren@tern:~$ tool\ncat: /home/ren/.docker/config.json: Permission denied\n")
        self.assertIn("chown", own[-1]["text"])
        bind = "$ bwrap --ro-bind / / a\ntouch: cannot touch '/home/ren/.config/autostart/a': Read-only file system\n"
        self.assert_withheld(bind, "Give the sandbox")

    def test_only_a_whole_listing_shows_that_a_segments_creator_has_exited(self) -> None:
        def removes(*processes: str) -> bool:
            paste = (
                "ren@tern ~ % initdb\nshmget: No space left on device\nren@tern ~ % ipcs -ma\n"
                "T ID KEY MODE OWNER GROUP NATTCH CPID LPID\nm 65540 0x00001000 --rw------- ren staff 0 700 700\n"
                "ren@tern ~ % ps\n  PID TTY TIME CMD\n" + "".join(f"{row}\n" for row in processes)
            )
            return any("ipcrm" in fix["snippet"] for fix in self.fixes(paste))

        first, creator, last = "1 ?? 0:01.00 /sbin/launchd", "700 ?? 0:00.10 postgres", "901 ttys000 0:00.01 ps ax"
        self.assertTrue(removes(first, last))
        self.assertEqual([removes(last), removes(first), removes(first, creator, last)], [False] * 3)
