"""A report on a terminal is short, fits its width, and speaks the reader's language."""

import json
import os
import re
import unicodedata

import transcripts
from support import CORPUS, ROOT, Case, needs_corpus
from transcripts import Step

INTERNAL = r"\.jsonl|ndjson \(|\bcontrol\b|\brival\b|flag cache|nothing points|user1|linux-sandbox|agent-policy"
NPM = """npm error code EPERM
npm error syscall mkdir
npm error path {0}/.npm/_cacache
npm error errno EPERM
npm error
npm error Your cache folder contains root-owned files.
npm error To permanently fix this problem, please run:
npm error   sudo chown -R 501:20 "{0}/.npm"
"""


def columns(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


class TerminalTest(Case):
    def fitting(self, evidence, width, *flags):
        """Its lines, once each is known to fit or to be a whole line of something to paste."""
        self.env["COLUMNS"] = str(width)
        pasted = set()
        for incident in self.analyze(evidence)["incidents"]:
            code = [incident["next_command"], incident["command"]]
            code += [fix[key] for fix in incident["fixes"] for key in ("snippet", "prepare")]
            pasted.update(line for each in code if each for line in each.splitlines())
        lines = self.sbdiag("analyze", evidence, *flags).stdout.splitlines()
        self.assertEqual([line for line in lines if columns(line) > width and line.strip() not in pasted], [])
        return lines

    def sandboxed(self, *steps):
        transcripts.claude(self.tmp / "d/home/ren", steps)
        os.utime(self.write("d/home/ren/.claude/settings.json", json.dumps({"sandbox": {"enabled": True}})), (1, 1))
        self.write("d/etc/os-release", "NAME=Debian\n")
        return self.collect(self.tmp / "d")

    def test_every_width_is_followed(self):
        wide = self.write("wide", f"Sandbox: a(1) deny(1) file-read-data /Users/ren/{'資料/' * 40}a\n")
        for evidence in (self.collect(self.disk()), ROOT / "fixtures/daemon-startup/evidence", wide):
            for width in (40, 61, 80, 140):
                for flags in ((), ("--verbose",)):
                    self.fitting(evidence, width, *flags)
        self.assertGreater(max(map(len, self.fitting(self.tmp / "bundle.tar", 140))), 110)

    def test_a_plain_fault_takes_twelve_lines_and_corrects_the_programs_advice(self):
        bundle = self.sandboxed(Step("", "", "npm install", NPM.format("/home/ren").replace("EPERM", "EROFS"), 1))
        lines = self.fitting(bundle, 80)
        self.assertLessEqual(len(lines), 12)
        self.assertRegex(lines[0], r"^Claude Code's sandbox blocked a write \(")
        self.assertIn("npm could not create ~/.npm/_cacache.", lines[1])
        self.assertIn("npm suggests sudo chown. That will not help.", lines[-1])
        self.assertNotRegex("\n".join(self.fitting(bundle, 80, "--verbose")), INTERNAL)

    def test_advice_is_left_alone_where_it_is_right_or_was_not_given(self):
        owned = NPM.format("/Users/ren").replace("EPERM", "EACCES")
        silent = "".join(NPM.format("/Users/ren").splitlines(keepends=True)[:4])
        for text, advice in ((owned, None), (silent, None), (NPM.format("/Users/ren"), "If so, that will not help")):
            said = self.analyze(self.write("paste", text))["incidents"][0]["wrong_advice"]
            self.assertEqual(said, advice and f"npm suggests sudo chown. {advice}.")

    def test_several_incidents_start_with_a_list(self):
        lines = self.fitting(ROOT / "fixtures/daemon-startup/evidence", 80)
        self.assertEqual([line[:4] for line in lines[:4]], ["2 in", "  1.", "  2.", ""])

    def test_seatbelt_rules_are_only_for_those_who_have_a_profile(self):
        denial = "Sandbox: pack(51) deny(1) file-write-create /Users/ren/out/a.o\n"
        for before, offered in (("", True), ("$ sandbox-exec -f a.sb pack\n", True), ("$ codex sandbox pack\n", False)):
            fixes = self.analyze(self.write("paste", before + denial))["incidents"][0]["fixes"]
            self.assertEqual("sbpl" in [fix["kind"] for fix in fixes], offered, before)
        self.assertNotIn("(allow", self.sbdiag("analyze", self.collect(self.disk()), "--verbose").stdout)

    def test_a_cause_that_is_ruled_out_is_not_argued_for(self):
        report = self.analyze(self.write("paste", "ren@mac w % pack\nshmget: Operation not permitted\n"))
        ruled_out = [each for each in report["incidents"][0]["hypotheses"] if each["standing"] == "ruled-out"]
        self.assertIn("tcc", [each["cause"] for each in ruled_out])
        self.assertEqual([claim for each in ruled_out for claim in each["for"]], [])

    def test_a_report_pasted_back_is_no_evidence_and_may_be_replaced(self):
        for evidence in (self.collect(self.disk()), ROOT / "fixtures/daemon-startup/evidence"):
            for flags in ((), ("--verbose",), ("--format", "markdown")):
                report = self.sbdiag("analyze", evidence, *flags).stdout
                again = self.analyze(self.write("paste", f"See this:\n{report}"))
                self.assertEqual((again["totals"]["failures"], again["totals"]["denials"]), (0, 0), flags)
                self.sbdiag("analyze", evidence, "-o", self.write("old.txt", report))

    def test_collect_takes_a_few_lines(self):
        said = self.sbdiag("collect", "--root", self.disk()).stdout
        self.assertLessEqual(len(said.splitlines()), 9)
        self.assertNotRegex(said, INTERNAL)

    def test_markdown_is_a_whole_bug_report(self):
        report = self.sbdiag("analyze", self.collect(self.disk()), "--format", "markdown").stdout
        headings = "What to do|What happened|What was expected|Steps to reproduce|Environment|What was ruled out"
        headings += "|What was tried|What is still unknown"
        self.assertEqual(re.findall(r"(?m)^## (.*)", report)[:8], headings.split("|"))
        self.assertRegex(report, r"(?s)## Evidence\n\n<details>.*</details>\n\n## About")
        self.assertNotIn(".jsonl", report)

    @needs_corpus
    def test_every_shared_paste_fits(self):
        long = []
        pastes = sorted(CORPUS.glob("*/*/evidence"))
        for evidence in pastes:
            lines = self.fitting(evidence, 80)
            if len(lines) > 12 and not re.match(r"\d+ incidents", lines[0]) and "  Since " not in "".join(lines):
                long.append(len(lines))
        # A path of several lines, or a check beside a long fix, is never cut.
        self.assertLessEqual(max(long, default=0), 13)
        self.assertLessEqual(len(long), len(pastes) // 40)
