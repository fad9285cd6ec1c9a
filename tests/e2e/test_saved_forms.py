"""Evidence and settings as they are really saved, and machines as they are really set up."""

import json
import os
import resource

import transcripts
from support import Case, verdict
from test_live import AS_USER, LiveCase, staged
from transcripts import Step

ERROR = "touch: cannot touch '/home/ren/data/a': Read-only file system"


class SavedFormsTest(Case):
    def test_a_symptom_of_the_users_counts_in_a_bundle_or_raises_a_doubt(self):
        symptom = {
            "id": "gate",
            "title": "The gate",
            "literals": ["gate stayed shut"],
            "cause": "permissions",
            "effect": "likely",
            "says": "The gate is shut.",
            "source": "Its manual",
            "fires": "gate stayed shut",
        }
        rules = ("--rules", self.write("mine/a.json", json.dumps({"symptoms": [symptom]})).parent)
        transcripts.claude(self.tmp / "d/home/ren", [Step("", "", "tool", "tool: the gate stayed shut", 1)])
        self.assertEqual(verdict(self.analyze(self.collect(self.tmp / "d", *rules), *rules))[0], "permissions")
        self.assertEqual(verdict(self.analyze(self.collect(self.tmp / "d"), *rules))[0], "undetermined")

    def test_comments_in_settings(self):
        settings = self.write("d/home/ren/.claude/settings.json", '{/* "a": 1 */ "sandbox": {"enabled": true} // on\n}')
        os.utime(settings, (1e9, 1e9))
        transcripts.claude(self.tmp / "d/home/ren", [Step("", "", "make", ERROR, 1)])
        self.assertEqual(verdict(self.analyze(self.collect(self.tmp / "d"))), ("linux-sandbox", "confirmed"))

    def test_a_report_that_is_fed_back_changes_no_cause(self):
        paste = self.write("paste", f"$ srt make\n{ERROR}\n")
        for name in ("r.txt", "r.md"):
            self.sbdiag("analyze", paste, "-o", name)
            report = self.analyze(name)
            self.assertIn(verdict(report)[0], ("linux-sandbox", "undetermined"), name)
            self.assertIn("report", " ".join(report["notes"]), name)
        for name in ("r.html", "r.json"):
            self.sbdiag("analyze", paste, "-o", name)
            self.refused("analyze", name, naming="it is a report")


@staged
class MachineTest(LiveCase):
    def test_a_posix_time_zone(self):
        for zone, offset in (("UTC+3", -3), ("JST-9", 9)):
            self.env["TZ"] = zone
            self.sbdiag("collect", "--force", "--account", self.owned("a/settings.json").parent, **AS_USER)
            self.assertIn(f'"utc_offset_s": {offset * 3600}'.encode(), (self.tmp / "bundle.tar").read_bytes())

    def test_why_answers_when_no_thread_can_start(self):
        path = self.write("closed/a", "")
        path.chmod(0o600)
        said = self.sbdiag(
            "why", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NPROC, (2, 2)), **AS_USER
        ).stdout
        self.assertIn("File permissions blocked a read (confirmed)", said)
