"""The hook, installed from its own --print-config, and its answer in the next request to the model."""

import dataclasses
import subprocess

import agents
from trial import HOME, SERVER, Trial

NPM = "npm install --cache cache ./lib.tgz"


def trusting(codex):
    """The flag stands in for the user, who would trust the hook in Codex's terminal interface."""
    return dataclasses.replace(codex, command=("codex", "exec", "--dangerously-bypass-hook-trust", agents.PROMPT))


class ToldTrial(Trial):
    def assert_told(self, agent, command, cause, *words):
        """Neither a call that passes nor an error that is only shown is answered."""
        self.shell("echo \"touch: cannot touch '/home/kit/data/b': Read-only file system\" >build.log")
        self.session(agent, "cat build.log", command, "ls")
        last = self.model.requests[-1]
        self.assertEqual(last.count("sbdiag examined"), 1, last[-3000:])
        answer = last[last.index("sbdiag examined") :].split("work around the refusal")[0]
        for expected in (f"Cause: {cause}.", *words):
            self.assertIn(expected, answer)

    def assert_told_of_a_root_cache(self, agent):
        self.root("mkdir -p cache/_cacache/tmp cache/_cacache/index-v5")
        self.assert_told(agent, NPM, "permissions", "chown -h")


class HookTest(ToldTrial):
    def install(self, agent, file=None):
        self.merge(agent.settings_file, agent.settings)
        config = self.user("sbdiag", "hook", agent.name, "--print-config", stderr=subprocess.DEVNULL)
        if file:
            self.user("install", "-D", "-m", "600", "/dev/null", HOME / file)
            (HOME / file).write_text(config)
        else:
            self.merge(agent.settings_file, config)
        return agent

    def codex(self, *arguments):
        return self.install(trusting(agents.codex(*arguments)), ".codex/hooks.json")

    def test_claude_hook(self):
        self.assert_told(self.install(agents.claude()), "touch ~/data/a | cat", "linux-sandbox", "allowWrite")

    def test_claude_hook_and_its_proxy(self):
        self.assert_told(self.install(agents.claude()), f"curl -fsS {SERVER}", "agent-policy", "files.test")

    def test_codex_hook(self):
        self.assert_told(self.codex(), "touch ~/data/a", "linux-sandbox", "confirmed", "writable_roots")

    def test_codex_hook_with_plain_calls_and_no_errno(self):
        self.assert_told(
            self.codex("unlisted"),
            f"curl -fsS {SERVER}",
            "linux-sandbox",
            "[sandbox_workspace_write]\\nnetwork_access = true",
        )

    def test_gemini_hook(self):
        self.assert_told_of_a_root_cache(self.install(agents.gemini()))

    def test_copilot_hook(self):
        self.assert_told_of_a_root_cache(self.install(agents.copilot()))

    def test_opencode_hook(self):
        self.assert_told_of_a_root_cache(self.install(agents.opencode(), ".config/opencode/plugins/sbdiag.js"))

    def test_the_hooks_journal_outlives_a_repair(self):
        self.assert_told_of_a_root_cache(self.codex())
        self.root("chown -R kit cache")
        with_journal = self.diagnose()
        self.assert_cause(with_journal, "permissions")
        self.shell("rm -r ~/.local/state/sbdiag")
        without = self.diagnose()
        self.assertIn(without["verdict"]["grade"], ("possible", None))
        self.assertEqual(with_journal["totals"]["failures"], without["totals"]["failures"])
