"""A Mac's image in which an agent's command was killed as it started."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import transcripts
from support import Case, members, mid_session, needs, verdict

PROGRAM = "/opt/pack/pack"


def crash_report(name, termination):
    head = {"app_name": name, "timestamp": "2026-07-21 09:00:00.00 +0000", "bug_type": "309"}
    body = {"procName": name, "pid": 77, "crashReporterKey": "a-private-key", "termination": termination}
    return json.dumps(head, separators=(",", ":")) + "\n" + json.dumps(body, indent=1)


class KilledCase(Case):
    def collected(self, files):
        disk = self.tmp / "disk"
        mid_session.write_system(disk)
        step = transcripts.Step("", "", PROGRAM, f"/bin/bash: line 1:    77 Killed: 9               {PROGRAM}", 137)
        written = [transcripts.claude(disk / "Users/ren", [step])]
        written += [self.write(f"disk{name}", content) for name, content in files.items()]
        for path in written:
            path.chmod(0o755)
            os.utime(path, (transcripts.START.timestamp(),) * 2)
        return self.collect(disk)


class CrashReportTest(KilledCase):
    def test_only_the_failed_programs_reason_is_kept(self):
        refused = {"namespace": "CODESIGNING", "indicator": "Invalid Page"}
        folder = "/Users/ren/Library/Logs/DiagnosticReports"
        bundle = self.collected(
            {f"{folder}/{name}-2026-07-21-090000.ips": crash_report(name, refused) for name in ("pack", "Diary")}
        )
        everything = b"".join(members(bundle).values())
        self.assertIn(b"pack[77]: Termination Reason: Namespace CODESIGNING", everything)
        self.assertNotIn(b"Diary", everything)
        self.assertNotIn(b"a-private-key", everything)
        self.assertEqual(verdict(self.analyze(bundle)), ("code-signing", "likely"))

    def test_a_report_that_was_offered_to_apple_is_found(self):
        report = crash_report("pack", {"namespace": "CODESIGNING", "indicator": "Invalid Page"})
        bundle = self.collected(
            {"/Users/ren/Library/Logs/DiagnosticReports/Retired/pack-2026-07-21-090000.ips": report}
        )
        self.assertEqual(verdict(self.analyze(bundle)), ("code-signing", "likely"))


@needs("zig")
class SignatureTest(KilledCase):
    """Zig's linker signs what it links for arm64, as Apple's does."""

    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.c").write_text('const char* words = "as it was linked";\nint main(void) { return *words; }')
            subprocess.run(["zig", "cc", "-target", "aarch64-macos", "a.c", "-o", "a"], cwd=folder, check=True)
            cls.linked = Path(folder, "a").read_bytes()

    def examined(self, content):
        bundle = self.collected({PROGRAM: content})
        states = [json.loads(line) for line in members(bundle)["paths.jsonl"].splitlines()]
        return [state["signature"] for state in states if "signature" in state], self.analyze(bundle)

    def test_with_a_sound_signature_it_may_have_been_killed_for_anything(self):
        signatures, report = self.examined(self.linked)
        self.assertEqual((signatures, report["verdict"]["grade"]), (["ad-hoc"], None))

    def test_a_program_that_was_changed_after_signing(self):
        changed = self.linked.replace(b"as it was linked", b"as it is now ...")
        header = b"".join(n.to_bytes(4, "big") for n in (0xCAFEBABE, 1, 0x0100000C, 0, 28, len(changed), 0))
        for content in (changed, header + changed, self.linked[:-100]):
            signatures, report = self.examined(content)
            self.assertEqual((signatures, verdict(report)), (["broken"], ("code-signing", "likely")))
            self.assertEqual(report["incidents"][0]["fixes"][0]["snippet"], f"codesign --force --sign - {PROGRAM}")
