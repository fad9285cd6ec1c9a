"""The incidents in fixtures/, each against its expected.json, and variations of them."""

import dataclasses
import json
import subprocess
import sys
from datetime import timedelta

from support import ROOT, Case, mid_session, states, verdict

FIXTURES = ROOT / "fixtures"


class FixtureTest(Case):
    def assert_holds(self, expected, actual, where="report"):
        """Every key that is expected has its value; lists match item by item, or by a key of their items."""
        if isinstance(expected, dict) and isinstance(actual, list):
            ((key, items),) = expected.items()
            self.assert_holds(items, {item[key]: item for item in actual}, where)
        elif isinstance(expected, dict):
            for key, value in expected.items():
                self.assert_holds(value, actual[key], f"{where}.{key}")
        elif isinstance(expected, list):
            self.assertEqual(len(expected), len(actual), f"{where}: {actual}")
            for index, value in enumerate(expected):
                self.assert_holds(value, actual[index], f"{where}[{index}]")
        else:
            self.assertEqual(expected, actual, where)

    def check(self, name, evidence):
        report = self.analyze(evidence)
        self.assert_holds(json.loads((FIXTURES / name / "expected.json").read_text()), report)
        redacted = self.analyze(evidence, "--redact")
        self.assertEqual(verdict(redacted), verdict(report))
        self.assertEqual(redacted["incidents"][0]["fingerprint"], report["incidents"][0]["fingerprint"])
        return report

    def test_mid_session_with_and_without_redaction(self):
        disk = self.disk()
        report = self.check("mid-session", self.collect(disk))
        plain = self.check("mid-session", self.collect(disk, "--no-redact"))
        self.assertEqual(report["incidents"][0]["fingerprint"], plain["incidents"][0]["fingerprint"])
        self.assertIn("--pid", report["incidents"][0]["next_command"])

    def test_the_first_screen_answers(self):
        screen = self.sbdiag("analyze", self.collect(self.disk())).stdout
        self.assertLessEqual(len(screen.splitlines()), 30)
        for words in ("Seatbelt sandbox may have", "(possible)", "09:03:46 to 09:03:57 KST", "3 of 5", "41 min"):
            self.assertIn(words, screen)
        self.assertRegex(screen, r"(?s)Still open +TCC.*Ruled out +File permissions.*Next: .*sbdiag why ~/Documents")

    def test_a_released_bundle_opens_whole(self):
        report = self.check("mid-session", FIXTURES / "bundles/format-1.tar.gz")
        self.assertEqual([s for s in report["sources"] if s["status"] in ("damaged", "truncated")], [])
        self.assertEqual(sum(source["status"] == "ok" for source in report["sources"]), 16)

    def test_daemon_startup(self):
        self.check("daemon-startup", FIXTURES / "daemon-startup/evidence")

    def test_sysv_ipc(self):
        subprocess.run([sys.executable, FIXTURES / "sysv-ipc/make_evidence.py", self.tmp / "in"], check=True)
        incident = self.check("sysv-ipc", self.tmp / "in")["incidents"][0]
        removals = next(fix["snippet"] for fix in incident["fixes"] if fix["rule"] == "fix-orphans")
        self.assertEqual(removals.splitlines(), [f"ipcrm -m {65536 + n}" for n in range(2, 29)])
        self.assertNotIn("resource", [hypothesis["cause"] for hypothesis in incident["hypotheses"]])
        without_listing = self.analyze(self.tmp / "in/tests.jsonl")["incidents"][0]
        self.assertIn("segments-unknown", [note["rule"] for note in without_listing["notes"]])
        self.assertNotIn("ipcrm", json.dumps(without_listing))

    def test_a_split_by_version_is_not_blamed_on_the_account(self):
        sessions = [
            dataclasses.replace(
                s, account=(".claude", ".claude-two")[n % 2], version="2.1.215" if s.onset else "2.1.216"
            )
            for n, s in enumerate(mid_session.SESSIONS)
        ]
        report = self.analyze(self.collect(self.disk(sessions)))
        self.assertEqual(report["incidents"][0]["separated_by"], ["version"])
        self.assertIn("account", report["incidents"][0]["not_separated_by"])
        self.assertEqual(verdict(report), ("tcc", "possible"))

    def quieten(self, disk, name, until=None):
        """The session stops writing at 09:03:50, everywhere, and perhaps goes on later."""
        stop = mid_session.stamp(mid_session.at("09:03:50"))
        resume = mid_session.stamp(until) if until else "9"
        for file in [*disk.glob(f"Users/*/.claude*/debug/{name}.txt"), *disk.glob(f"Users/*/.*/projects/*/{name}.*")]:
            lines = file.read_text().splitlines(keepends=True)
            times = [json.loads(line)["timestamp"] if line[0] == "{" else line[:24] for line in lines]
            file.write_text("".join(line for line, time in zip(lines, times) if time < stop or time > resume))

    def test_idling_exiting_and_quoting_are_no_incident(self):
        disk = self.disk(dataclasses.replace(s, onset=None, recovery=None) for s in mid_session.SESSIONS)
        self.quieten(disk, "planner")
        for name in ("indexer", "reporter"):
            self.quieten(disk, name, until=mid_session.at("09:03:50") + timedelta(minutes=41))
        quote = "EPERM: operation not permitted, open '/Users/dana/Documents/a'"
        with next(disk.glob("Users/*/.claude/projects/*/intake.jsonl")).open("a") as transcript:
            for content in (quote, [{"type": "tool_result", "tool_use_id": "r", "content": quote}]):
                record = {"type": "user", "timestamp": "2026-07-21T03:23:00Z", "message": {"content": content}}
                print(json.dumps(record), file=transcript)
        self.assertEqual(verdict(self.analyze(self.collect(disk))), ("none", None))

    def test_a_session_that_exits_at_the_onset_is_no_control(self):
        disk = self.disk()
        self.quieten(disk, "review")
        self.assertEqual(states(self.analyze(self.collect(disk))["incidents"][0])["review"], "unknown")

    def test_abridged_logs_keep_the_onset(self):
        many = [dataclasses.replace(s, name=f"{s.name}{n}") for n in range(30) for s in mid_session.SESSIONS]
        bundle = self.collect(self.disk(many))
        incident = self.analyze(bundle)["incidents"][0]
        self.assertIn(b"[sbdiag] left out", bundle.read_bytes())
        self.assertEqual(list(states(incident).values()).count("affected"), 90)
        self.assertEqual((incident["onset"]["spread_s"], round(incident["lost_s"] / 60)), (11, 41))
