"""Reports are stable, valid and bounded, leak nothing, and keep evidence as text."""

import base64
import dataclasses
import html.parser
import http.server
import json
import os
import plistlib
import re
import shutil
import sqlite3
import subprocess
import threading

import jsonschema

from support import ROOT, Case, members, mid_session, needs, verdict

RELEASED = ROOT / "fixtures/bundles/format-1.tar.gz"
FORMATS = {"text": "txt", "markdown": "md", "html": "html", "json": "json"}


def validate(document, name):
    jsonschema.validate(document, json.loads((ROOT / f"schemas/{name}.schema.json").read_text()))


class Elements(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.prose, self.in_code = set(), set(), "", 0
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        self.in_code += tag == "code"

    def handle_endtag(self, tag):
        self.in_code -= tag == "code"

    def handle_data(self, data):
        self.prose += "" if self.in_code else data


class FormatTest(Case):
    def test_golden_files(self):
        """Run with SBDIAG_UPDATE_GOLDEN=1 to rewrite them, and read the difference."""
        rules = self.sbdiag("--version").stdout.split()[3]
        for name, extension in FORMATS.items():
            with self.subTest(name):
                golden = ROOT / f"tests/e2e/golden/mid-session.{extension}"
                report = self.sbdiag("analyze", RELEASED, "--format", name).stdout.replace(rules, "RULES")
                if os.environ.get("SBDIAG_UPDATE_GOLDEN"):
                    golden.write_text(report)
                self.assertEqual(report, golden.read_text())

    def test_no_cause_is_suspected_beside_a_confirmed_one(self):
        error = "touch: /Users/ren/a: Operation not permitted\n"
        rule = {"id": "mine", "title": "t", "source": "s", "fires": error, "misses": "a", "says": "It may be."}
        rule |= {"when": [{"fact": "failure"}], "causes": ["keychain"]}
        rules = self.write("mine/a.json", json.dumps({"suspects": [rule]})).parent
        for logged in ("", "Sandbox: touch(5) deny(1) file-write-create /Users/ren/a\n"):
            (incident,) = self.analyze(self.write("paste", error + logged), "--rules", rules)["incidents"]
            self.assertEqual("keychain" in [each["cause"] for each in incident["hypotheses"]], not logged)

    def test_the_machine_that_analyzes_makes_no_difference(self):
        here = self.sbdiag("analyze", RELEASED, "--format", "markdown").stdout
        self.env.update(TZ="America/Lima", HOME="/", USER="other", LC_ALL="C.UTF-8")
        self.sbdiag("analyze", RELEASED, "-o", "r.md")
        self.assertEqual((self.tmp / "r.md").read_text(), here)

    def test_schemas(self):
        bundle = self.collect(self.disk())
        validate(json.loads(members(bundle)["manifest.json"]), "manifest")
        for evidence in (bundle, ROOT / "fixtures/daemon-startup/evidence", self.write("a", "words")):
            validate(self.analyze(evidence), "report")
        validate(json.loads(self.sbdiag("why", self.tmp, "--format", "json").stdout), "report")
        for file in (ROOT / "rules").rglob("*.json"):
            validate(json.loads(file.read_text()), "rules")
        with self.assertRaises(jsonschema.ValidationError):
            validate({**self.analyze(bundle), "verdict": {"cause": "gremlins"}}, "report")

    def test_markdown_fits_github_and_says_what_it_left_out(self):
        many = [dataclasses.replace(s, name=f"{s.name}{n}") for n in range(20) for s in mid_session.SESSIONS]
        storm = "".join(f"Sandbox: a(1) deny(1) file-read-data /{n}/{'`<é> ' * 300}\n" for n in range(900))
        for evidence in (self.collect(self.disk(many)), self.write("storm", storm)):
            report = self.sbdiag("analyze", evidence, "--format", "markdown").stdout
            self.assertLessEqual(len(report), 65_536)
            self.assertIn("## Left out", report)
            self.assertIn("Fingerprint", report.splitlines()[-1])


class PrivacyTest(Case):
    def test_nothing_planted_survives(self):
        tail = "Zq7Lm2Xw9Rt4Vb8Nc3Kd6Hs1Pf5Gj0Ya"
        prefixes = ("sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "xoxb-", "npm_", "AIza", "ya29.", "1//0")
        secrets = [prefix + tail for prefix in prefixes] + ["AKIA" + tail.upper()[:16], f"eyJ{tail}.eyJ{tail}.{tail}"]
        secrets += [f"Authorization: Basic {tail}", f"DB_PASSWORD={tail}", f"https://app:{tail}@db.example.org/x"]
        secrets += [f"-----BEGIN PRIVATE KEY----- {tail} -----END PRIVATE KEY-----", "quillon@mailbox.example.org"]
        planted = " ".join([*secrets, "Bluejay", "on marlpit as Quillon in -Users-quillon-app"])
        tag = base64.b64encode(f"TOKEN={tail} ls /Users/quillon".encode()).decode()
        path = "/Users/quillon/Bluejay/a"
        error = f"cat: {path}: Operation not permitted {planted}"
        time = "2026-07-21T00:03:00Z"
        account = "d/Users/quillon/.claude-quillon"

        def record(content):
            return json.dumps({"timestamp": time, "cwd": "/Users/quillon", "message": {"content": content}}) + "\n"

        call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": f"make {secrets[0]} {path}"}}
        output = f"{error}\n<sandbox_violations>\ncat(1) deny(1) file-read-data {path}\nCMD64_{tag}_END__a_SBX"
        result = {"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": output}
        self.write(
            f"{account}/projects/-Users-quillon-app/quillon-1.jsonl",
            record("whispered") + record([call]) + record([result]),
        )
        nested = json.dumps(json.dumps({"password": tail, "path": path})).replace("/", "\\/")
        self.write(
            f"{account}/debug/quillon-1.txt",
            f"{time} [ERROR] {error}\n{time} [DEBUG] {nested} CMD64_{tag}_END\n{time} [DEBUG] user prompt: whispered\n",
        )
        self.write(
            f"{account}/settings.json", json.dumps({"sandbox": {"excludedCommands": [planted]}, "env": {"A": tail}})
        )
        self.write(f"{account}/.claude.json", json.dumps({"primaryApiKey": tail}))
        self.write(f"{account}/.credentials.json", tail)
        self.write("d/Users/quillon/bot.log", json.dumps({"time": time, "msg": error, "api_key": tail}) + "\n")
        self.write("d/etc/hostname", "marlpit.local\n")
        self.write(
            "d/Library/Receipts/InstallHistory.plist",
            plistlib.dumps([{"date": mid_session.at("09:00:00").replace(tzinfo=None, hour=0), "displayName": planted}]),
        )
        database = sqlite3.connect(self.write("d/Library/Application Support/com.apple.TCC/TCC.db", b""))
        database.executescript(f"CREATE TABLE access (service, client); INSERT INTO access VALUES ('s', '{path}');")
        database.close()
        options = ("--log", "quillon-bot=/Users/quillon/bot.log", "--path", path, "--mask", "Bluejay")

        def assert_clean(text, words=(tail, tail[:16], "quillon", "marlpit", "Bluejay", "whispered")):
            text += " ".join(base64.b64decode(tag).decode() for tag in re.findall(r"CMD64_([A-Za-z0-9+/=]+)", text))
            for word in words:
                self.assertEqual([line for line in text.lower().splitlines() if word.lower() in line], [], word)

        bundle = self.collect(self.tmp / "d", *options)
        assert_clean(bundle.read_bytes().decode())
        plain = self.collect(self.tmp / "d", *options, "--no-redact", name="plain.tar")
        assert_clean(plain.read_bytes().decode(), (tail, "Bluejay", "whispered"))
        self.assertIn(b"/Users/quillon", plain.read_bytes())
        self.assertEqual(verdict(self.analyze(bundle)), ("seatbelt", "confirmed"))
        self.assertEqual(verdict(self.analyze(plain)), ("seatbelt", "confirmed"))
        paste = self.write("paste", f"quillon@marlpit ~ % make\n{output}\n")
        for name in FORMATS:
            assert_clean(self.sbdiag("analyze", bundle, "--format", name).stdout)
            for evidence in (plain, paste):
                by_default = () if name in ("markdown", "html") else ("--redact",)
                assert_clean(
                    self.sbdiag("analyze", evidence, "--format", name, "--mask", "Bluejay", *by_default).stdout
                )
        assert_clean(self.sbdiag("analyze", paste).stdout + self.sbdiag("events", paste).stdout, (tail,))

    def test_collect_says_what_it_did(self):
        said = self.sbdiag("collect", "--root", self.disk()).stdout
        self.assertRegex(said, r"(?s)Gathered: .*transcript \(5\).*Masked: .*1 user.*best effort")


class HostileTextTest(Case):
    def evidence(self, port=9):
        url = f"http://127.0.0.1:{port}"
        markup = (
            f"<img src={url}/i><script>console.error(1)</script><iframe src={url}/f></iframe></pre></title></text>"
            f" [a]({url}/l) ![b]({url}/m) www.example.org @octocat #12 GH-3 :tada: `x` ``` |\\| **b**"
            " \x1b]0;t\x07\u202e"
        )
        self.path = f'/Users/dana/a"))(allow default) $(touch pwned) `id`; {markup}'
        disk = self.disk(dataclasses.replace(s, name=f"{s.name}<b>@x&") for s in mid_session.SESSIONS)
        record = {"eventMessage": f"Sandbox: <u>@p(1) deny(1) file-read-data {self.path}"}
        for file in disk.glob("Users/*/.*/projects/*/*"):
            file.write_text(file.read_text().replace("permitted,", json.dumps(f"permitted {markup},")[1:-1]))
        return self.collect(disk), self.write("log.ndjson", json.dumps(record) + "\n")

    def test_a_terminal_gets_no_escapes(self):
        for evidence in self.evidence():
            self.assertNotRegex(self.sbdiag("analyze", evidence).stdout, "[\x00-\x09\x0b-\x1f\u202e]")

    @needs("cmark-gfm")
    def test_markdown_renders_no_markup_link_or_mention(self):
        for evidence in self.evidence():
            markdown = self.sbdiag("analyze", evidence, "--format", "markdown").stdout
            command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
            page = Elements(subprocess.run(command, input=markdown, text=True, capture_output=True, check=True).stdout)
            ours = "h1 h2 h3 p ul li strong code pre table thead tbody tr th td details summary"
            self.assertLessEqual(page.tags, set(ours.split()))
            self.assertNotRegex(page.prose, r"@|#\d|GH-\d|:tada:|www\.")

    def test_a_path_stays_one_word_of_a_command_and_one_string_of_a_rule(self):
        path = "/Users/ren/a\"))(allow default) $(touch pwned) `id`; it's \\ x"
        incident = self.analyze(self.write("a", f"Sandbox: a(1) deny(1) file-read-data {path}"))["incidents"][0]
        profile = self.write("a.sb", "(deny default)" + incident["fixes"][0]["snippet"])
        for target, answer in ((path, "allow"), ("/etc/passwd", "deny")):
            self.assertEqual(self.sbdiag("profile", profile, "file-read-data", target).stdout.split()[0], answer)
        listing = self.write("b", f"-rw-r--r--  1 ren  staff  uchg 12 Jan  5 10:00 {path}")
        command = self.analyze(listing)["incidents"][0]["fixes"][0]["snippet"]
        script = 'chflags() { printf %s "$2"; }; ' + command
        self.assertEqual(subprocess.check_output(["sh", "-c", script], cwd=self.tmp, text=True), path)

    @needs("chromium")
    def test_a_phone_shows_the_fix_at_once_and_never_scrolls_sideways(self):
        page = self.sbdiag("analyze", *self.evidence(), "--format", "html").stdout.replace("<details", "<details open")
        measure = """<iframe style="width:390px;height:800px;border:0" onload="const page = this.contentDocument;
            document.title = [page.documentElement.scrollWidth, page.querySelector('h2').offsetTop]" srcdoc="{}">"""
        for report in (self.sbdiag("analyze", RELEASED, "--format", "html").stdout, page):
            frame = self.write("frame.html", measure.format(html.escape(report)) + "</iframe>")
            width, top = re.search(r"<title>(\d+),(\d+)", self.browse(frame.as_uri()).stdout).groups()
            self.assertLessEqual(int(width), 390)
            self.assertTrue(report is page or int(top) < 500, top)

    def browse(self, address):
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
        flags += " --disable-component-update --disable-sync --enable-logging=stderr --dump-dom"
        flags += " --no-sandbox" if os.geteuid() == 0 else ""
        command = [shutil.which("chromium"), *flags.split(), f"--user-data-dir={self.tmp}/profile"]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", address]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, check=True, env=self.env)

    @needs("chromium")
    def test_a_browser_loads_and_runs_nothing(self):
        requests, pages = [], {}

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_response(200)
                self.end_headers()
                self.wfile.write(pages.get(self.path, "").encode())

            def log_message(self, *_):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        bundle, log = self.evidence(server.server_port)
        page = self.sbdiag("analyze", bundle, log, "--format", "html").stdout
        # The page's own policy would hide a slip in escaping, so it is tried without that too.
        pages.update({"/report": page, "/bare": re.sub("<meta http-equiv[^>]*>", "", page)})
        for name in pages:
            requests.clear()
            done = self.browse(f"http://127.0.0.1:{server.server_port}{name}")
            dom = Elements(done.stdout)
            self.assertEqual(requests, [name])
            self.assertNotIn("CONSOLE", done.stderr)
            self.assertIn("<script>console.error(1)</script>", dom.prose)
            self.assertIn("svg", dom.tags)
            self.assertEqual(dom.tags & {"script", "img", "iframe", "a", "b", "u"}, set())
            self.assertEqual([each for each in dom.attributes if each.startswith("on") or each == "src"], [])
