"""Claude Desktop keeps an account for each of its sessions, whose commands run in a virtual machine."""

import transcripts
from support import Case, mid_session, verdict

FOLDER = "Users/ren/Library/Application Support/Claude/local-agent-mode-sessions/a1/b2/local_c3"


class ClaudeDesktopTest(Case):
    def report(self, cwd):
        mid_session.write_system(self.tmp / "disk")
        step = transcripts.Step("", "", "rm mnt/a.txt", "rm: cannot remove 'mnt/a.txt': Operation not permitted", 1)
        transcript = transcripts.claude(self.tmp / "disk" / FOLDER, [step])
        transcript.write_text(transcript.read_text().replace(transcripts.PROJECT, cwd))
        return self.analyze(self.collect("disk"))

    def test_its_sessions_are_found_and_the_mac_is_not_blamed_for_the_guest(self):
        on_the_mac, in_the_guest = self.report("/Users/ren/Documents"), self.report("/sessions/calm-fox")
        self.assertEqual([report["totals"]["failures"] for report in (on_the_mac, in_the_guest)], [1, 1])
        self.assertIn(verdict(on_the_mac)[0], ("tcc", "seatbelt"))
        self.assertNotIn(verdict(in_the_guest)[0], ("tcc", "seatbelt", "none"))
