"""What tools/release and CPack made, used as a user would. tools/check-package runs this in namespaces of its own."""

import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import registry

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r'kVersion = "(.*)"', (ROOT / "lib/facts/version.h").read_text())[1]
UID = 64123  # it owns no other file or process
C_LIBRARY = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}
SHARED = ("man/man1/sbdiag.1", "bash-completion/completions/sbdiag", "fish/vendor_completions.d/sbdiag.fish")


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


class PackageTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(dir="/tmp"))
        self.addCleanup(shutil.rmtree, self.scratch)
        self.scratch.chmod(0o755)
        self.root = Path("/")
        self.make_home(self.scratch / "home")

    def make_home(self, home):
        """It has one failing session, and a file that cannot be read."""
        self.home = Path("/", home.relative_to(self.root))
        self.environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin"}
        (home / ".claude/debug").mkdir(parents=True)
        now = time.strftime("%FT%T.000Z", time.gmtime())
        (home / ".claude/debug/s.txt").write_text(
            f"{now} [ERROR] EACCES: permission denied, open '{self.home}/closed'\n"
        )
        (home / "closed").touch(0)
        output_of("chown", "-R", f"{UID}:{UID}", home)

    def user(self, *command, given="", codes=(0,)):
        def enter():
            os.chroot(self.root)
            os.chdir(self.home)
            os.setgroups([])
            os.setgid(UID)
            os.setuid(UID)

        done = subprocess.run(
            command, input=given, capture_output=True, text=True, env=self.environment, preexec_fn=enter, timeout=600
        )
        self.assertIn(done.returncode, codes, done.stdout + done.stderr)
        return done.stdout

    def unpack(self, platform, prefix):
        prefix.mkdir(parents=True)
        output_of(
            "tar", "-xzf", ROOT / f"dist/sbdiag-{VERSION}-{platform}.tar.gz", "--strip-components=1", "-C", prefix
        )
        self.assert_has(prefix, "zsh/site-functions/_sbdiag", "doc/sbdiag/notices/libre2.txt")
        return prefix / "bin/sbdiag"

    def assert_has(self, prefix, *more):
        for name in (*SHARED, *more):
            self.assertGreater((prefix / "share" / name).stat().st_size, 100, name)

    def assert_works(self, *sbdiag):
        self.user(*sbdiag, "collect")
        report = json.loads(self.user(*sbdiag, "analyze", "bundle.tar", "--format", "json"))
        self.assertEqual((report["verdict"]["cause"], report["totals"]["failures"]), ("permissions", 1))
        self.assertIn("chmod", self.user(*sbdiag, "doctor"))
        refusal = f"cat: {self.home}/closed: Permission denied"
        self.assertIn("File permissions blocked a read (confirmed)", self.user(*sbdiag, "why", "-", given=refusal))
        call = {"session_id": "s", "cwd": "/", "hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}
        call |= {"tool_input": {"command": f"cat {self.home}/closed"}, "error": refusal}
        self.assertIn("Cause: permissions", self.user(*sbdiag, "hook", "claude", given=json.dumps(call)))

    def test_the_linux_archive_works_where_there_is_only_the_c_library(self):
        self.root = self.scratch / "root"
        program = self.unpack("linux-x86_64", self.root / "usr")
        for library in map(Path, re.findall(r"/\S+", output_of("ldd", program))):
            self.assertIn(library.name, C_LIBRARY)
            output_of("install", "-D", library, f"{self.root}{library}")
        self.make_home(self.root / "home/kit")
        self.assert_works("sbdiag")

    def test_the_linux_archive_passes_its_selftest(self):
        self.user(self.unpack("linux-x86_64", self.scratch / "usr"), "selftest")

    def test_the_mac_program_is_signed_and_loads_only_the_systems_libraries(self):
        program = self.unpack("macos-arm64", self.scratch / "usr")
        headers = output_of("llvm-objdump-19", "--macho", "--private-headers", program)
        self.assertRegex(headers, r"MH_MAGIC_64 +ARM64 .* EXECUTE")
        loaded = set(re.findall(r" name (\S+)", headers))
        self.assertEqual(loaded, {"/usr/lib/dyld", "/usr/lib/libSystem.B.dylib", "/usr/lib/libiconv.2.dylib"})
        # Apple silicon kills a program if one of its pages has not the hash that the signature's code directory gives.
        data = program.read_bytes()
        signature = int(re.search(r"LC_CODE_SIGNATURE\s+cmdsize \d+\s+dataoff (\d+)", headers)[1])
        directory = data[signature + struct.unpack_from(">I", data, signature + 16)[0] :]
        magic, _, _, flags, hashes, _, _, _, limit, _, _, _, shift = struct.unpack_from(">9I4B", directory)
        self.assertEqual((magic, flags & 2, limit), (0xFADE0C02, 2, signature))
        pages = (data[at : min(at + (1 << shift), limit)] for at in range(0, limit, 1 << shift))
        self.assertTrue(directory[hashes:].startswith(b"".join(hashlib.sha256(page).digest() for page in pages)))

    def test_the_checksums_are_of_the_archives(self):
        self.assertEqual(output_of("sha256sum", "--check", "SHA256SUMS", cwd=ROOT / "dist").count(": OK"), 2)

    def test_the_deb(self):
        (package,) = (ROOT / "build/packages").glob(f"sbdiag_{VERSION}_*.deb")
        output_of("dpkg-deb", "--extract", package, self.scratch / "deb")
        self.assert_has(self.scratch / "deb/usr", "zsh/vendor-completions/_sbdiag")
        self.assert_works(self.scratch / "deb/usr/bin/sbdiag")

    def use_npm(self):
        node = self.scratch / "node"
        node.mkdir()
        output_of("mount", "--bind", os.environ["SBDIAG_NODE"], node)
        self.addCleanup(output_of, "umount", node)
        output_of("ip", "link", "set", "lo", "up")
        self.environment |= {
            "PATH": f"{self.home}/npm/bin:{node}/bin:/usr/bin:/bin",
            "OPENSSL_CONF": "/dev/null",
            "npm_config_registry": registry.serve(ROOT / "dist/npm"),
            "npm_config_prefix": f"{self.home}/npm",
            "npm_config_yes": "true",
        }

    def test_npx_runs_it_and_keeps_its_cache_out_of_the_hook(self):
        self.use_npm()
        (self.home / "npm/lib").mkdir(parents=True)
        self.assert_works("npx", "sbdiag")
        self.assertIn('"sbdiag hook claude"', self.user("npx", "sbdiag", "hook", "claude", "--print-config"))

    def test_npm_installs_it_and_the_hook_calls_the_program_itself(self):
        self.use_npm()
        self.user("npm", "install", "--global", "sbdiag")
        self.assert_works("sbdiag")
        program = re.search(r'"(\S+) hook claude"', self.user("sbdiag", "hook", "claude", "--print-config"))[1]
        self.assertEqual(Path(program).read_bytes()[:4], b"\x7fELF")

    def test_every_manifest_of_the_plugin_has_the_programs_version(self):
        plugin = ROOT / "packaging/plugin"
        manifests = [*plugin.rglob("plugin.json"), plugin / "gemini-extension.json"]
        self.assertEqual([json.loads(file.read_text())["version"] for file in manifests], [VERSION] * 4)
