"""Whose error it is, and which errors are one fault."""

import contextlib
import json
import sqlite3

import transcripts
from support import Case, members
from transcripts import HOME, PROJECT, Step, stamp

WINDOW = ("--since", "2026-07-21T00:00:00Z", "--until", "2026-07-22T00:00:00Z")


def ran(command, output="", exit_code=0):
    return Step("go on", "going on", command, output, exit_code)


class SessionTest(Case):
    def report(self, *steps, agent=transcripts.claude, edit=str):
        disk = self.tmp / f"disk{len(list(self.tmp.iterdir()))}"
        self.write(f"{disk.name}/etc/os-release", "ID=debian\n")
        path = agent(disk / HOME[1:], steps)
        path.write_text(edit(path.read_text()))
        return self.analyze(self.collect(disk, *WINDOW))

    def test_two_records_on_a_line_read_as_on_two(self):
        step = ran("mkdir /srv/a", "mkdir: cannot create directory '/srv/a': Permission denied }{", 1)
        self.assertEqual(
            self.report(step, edit=lambda text: text.replace("\n", ""))["verdict"], self.report(step)["verdict"]
        )

    def test_a_databases_sessions_are_read_apart_and_in_order_of_time(self):
        transcripts.opencode(
            self.tmp / "disk" / HOME[1:], [ran(name) for name in ("cat", "ls", "id", "du", "wc", "df")]
        )
        with contextlib.closing(sqlite3.connect(next(self.tmp.rglob("opencode.db")))) as database:
            database.executescript(
                """UPDATE part SET rowid = -rowid;
                   UPDATE part SET session_id = 's"2' WHERE id GLOB 'p[135].*';
                   INSERT INTO session SELECT 's"2', NULL, title, version, directory, time_created, time_updated
                     FROM session"""
            )
        bundle = members(self.collect(self.tmp / "disk", "--since", stamp(1), "--until", stamp(9)))
        turns = [map(json.loads, text.splitlines()) for name, text in bundle.items() if name.endswith("turns.jsonl")]
        times = [[turn["time"][17:19] for turn in each if turn["type"] == "call"] for each in turns]
        self.assertCountEqual(times, [["20", "40"], ["10", "30", "50"]])

    def test_the_windows_first_turn_has_the_folder_that_was_stated_last(self):
        path = transcripts.claude(
            self.tmp / "disk" / HOME[1:], [ran("ls"), ran("ls"), ran("cat a", "cat: a: Permission denied", 1)]
        )
        moved = [
            line if stamp(0) in line else line.replace(PROJECT, "/srv/moved")
            for line in path.read_text().splitlines(True)
        ]
        path.write_text("".join(moved))
        events = self.events(self.collect(self.tmp / "disk", "--since", stamp(2), "--until", stamp(9)))
        self.assertEqual([event["path"] for event in events if event["kind"] == "failure"], ["/srv/moved/a"])

    def test_codex_may_repeat_the_command_before_its_heading(self):
        def add_heading(text):
            return text.replace("Process exited", r"Command: sh -c 'a\nb'\nChunk ID: 1\nProcess exited")

        report = self.report(ran("make", "it broke", 2), agent=transcripts.codex, edit=add_heading)
        self.assertEqual(report["totals"]["unexplained_calls"], 1)

    def test_an_agents_refusal_counts_by_its_place(self):
        words = "Permission to use Bash with command ls has been denied."
        self.assertEqual(self.report(ran("ls", words, 1))["verdict"]["grade"], "confirmed")
        shown = self.report(ran("./show-log", f"Exit code 1\n{words}", 1))
        self.assertNotEqual(shown["verdict"]["cause"], "agent-policy")

    def test_a_subagents_refusal_is_read_from_its_progress(self):
        def nest(text):
            common = {"type": "progress", "sessionId": "s1", "timestamp": stamp(0)}
            return "".join(
                json.dumps({**common, "data": {"message": json.loads(line)}}) + "\n" for line in text.splitlines()
            )

        report = self.report(ran("ls", "This command requires approval", 1), edit=nest)
        self.assertEqual(report["verdict"]["cause"], "agent-policy")

    def test_what_was_survived_or_happened_elsewhere_gets_no_snippet(self):
        error = "mkdir: cannot create directory '/srv/a': Read-only file system"
        for step in (ran("./build", error), ran("ssh web ./deploy", error, 1)):
            (incident,) = self.report(step)["incidents"]
            self.assertEqual((incident["grade"], [fix["snippet"] for fix in incident["fixes"]]), ("possible", [""]))

    def test_a_failure_has_the_time_of_its_record(self):
        (incident,) = self.report(ran("./a", "2026/07/21 18:00:02 mkdir /srv/a: permission denied", 1))["incidents"]
        self.assertEqual(incident["onset"]["first"], "2026-07-21T09:00:00Z")

    def test_different_faults_have_different_fingerprints(self):
        report = self.report(
            ran("touch /srv/a/b", "touch: cannot touch '/srv/a/b': Permission denied", 1),
            ran("touch /opt/a/b", "touch: cannot touch '/opt/a/b': Read-only file system", 1),
            ran("ls", "This command requires approval", 1),
        )
        self.assertEqual(len({incident["fingerprint"] for incident in report["incidents"]}), 3)
        self.assertIsNone(self.analyze(self.write("words", "nothing to see\n"))["incidents"][0]["fingerprint"])

    def test_overlap_is_in_the_headline_and_the_advice(self):
        def call(number, command, start, end, error=""):
            common = {"sessionId": "s1", "cwd": PROJECT}
            use = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": command}}
            result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": error, "is_error": bool(error)}
            yield {**common, "type": "assistant", "timestamp": stamp(start), "message": {"content": [use]}}
            yield {**common, "type": "user", "timestamp": stamp(end), "message": {"content": [result]}}

        error = (
            "2026-07-21 11:00:00.512 CEST [71] FATAL:  could not create shared memory segment: Operation not permitted"
        )
        calls = [call(n, "initdb data", 2 * n, 2 * n + 1, error if n > 4 else "") for n in range(8)]
        records = [record for one in (*calls, call(9, "make", 10, 20)) for record in one]
        path = transcripts.write_lines(self.tmp / "s1.jsonl", sorted(records, key=lambda record: record["timestamp"]))
        (incident,) = self.analyze(path)["incidents"]
        self.assertIn("only while another command was running", incident["summary"])
        self.assertIn("while commands overlapped", incident["headline"])
        self.assertIn("so that no runs overlap", incident["fixes"][0]["text"])

    def test_an_export_of_opencode_is_a_transcript(self):
        state = {"status": "error", "input": {"path": "/Users/ren"}, "error": "rg: ./.Trash: Operation not permitted"}
        parts = [
            {"type": "text", "text": "CANARY: Permission denied"},
            {"type": "tool", "tool": "glob", "state": state},
        ]
        info = {"id": "ses_1", "directory": "/Users/ren/w", "time": {"created": 1784624400000}}
        export = json.dumps({"info": info, "messages": [{"info": {"time": info["time"]}, "parts": parts}]}, indent=2)
        report = self.analyze(self.write("session.json", export))
        self.assertEqual((report["verdict"]["cause"], report["incidents"][0]["target"]), ("tcc", "/Users/ren/.Trash"))
        self.assertNotIn("CANARY", json.dumps(report))
