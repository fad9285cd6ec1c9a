"""What the end-to-end tests share. Every run of sbdiag gets a scratch HOME and no agent's variables."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SBDIAG = str(Path(os.environ.get("SBDIAG", ROOT / "build/sbdiag")).resolve())
SANITIZED = bool(os.environ.get("SBDIAG_SANITIZED"))
CORPUS = Path(os.environ["SBDIAG_CORPUS"]).resolve() if os.environ.get("SBDIAG_CORPUS") else None
needs_corpus = unittest.skipUnless(CORPUS, "SBDIAG_CORPUS is not set")


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


def load_fixture(path):
    spec = importlib.util.spec_from_file_location(Path(path).stem, ROOT / "fixtures" / path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


mid_session = load_fixture("mid-session/make_disk.py")


def members(bundle):
    with tarfile.open(bundle) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def states(incident):
    return {session["id"]: session["state"] for session in incident["sessions"]}


def verdict(report):
    return report["verdict"]["cause"], report["verdict"]["grade"]


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.tmp = Path(tempfile.mkdtemp(dir="/tmp")).resolve()
        self.addCleanup(shutil.rmtree, self.tmp, ignore_errors=True)
        self.tmp.chmod(0o777)
        self.program = SBDIAG
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.tmp), "TZ": "UTC", "LC_ALL": "C"}
        self.env.update({name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")})

    def sbdiag(self, *arguments, code=0, stdin=b"", **options):
        command = [self.program, *map(str, arguments)]
        done = subprocess.run(
            command, input=stdin, capture_output=True, env=self.env, cwd=self.tmp, timeout=900, check=False, **options
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, code, done.stderr + done.stdout)
        return done

    def analyze(self, *arguments, **options):
        return json.loads(self.sbdiag("analyze", *arguments, "--format", "json", **options).stdout)

    def events(self, *arguments):
        return [json.loads(line) for line in self.sbdiag("events", *arguments).stdout.splitlines()]

    def write(self, name, content):
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def disk(self, sessions=mid_session.SESSIONS, name="disk"):
        mid_session.make_disk(self.tmp / name, tuple(sessions))
        return self.tmp / name

    def collect(self, root, *arguments, name="bundle.tar"):
        self.sbdiag("collect", "--root", root, "-o", name, "--force", *arguments)
        return self.tmp / name

    def refused(self, *arguments, naming, code=1, **options):
        done = self.sbdiag(*arguments, code=code, **options)
        self.assertEqual((done.stdout, len(done.stderr.splitlines())), ("", 1), done.stderr)
        self.assertIn(naming, done.stderr)
