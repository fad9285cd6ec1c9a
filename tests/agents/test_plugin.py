"""The plugin, installed from a copy of the repository by each agent's own commands, and nothing else."""

import json
import shutil
from pathlib import Path

import agents
from test_hook import ToldTrial, trusting
from trial import HOME

ROOT = Path(__file__).resolve().parents[2]
COPY = Path("/mnt/repository")
SKILL = ("Find out what refused a command", "sbdiag:sbdiag")  # Codex lists it only by name
MISSING = "does nothing until the sbdiag program is installed"


class PluginTest(ToldTrial):
    def setUp(self):
        # The checkout may lie in a folder that the trial hides.
        files = [ROOT / ".claude-plugin/marketplace.json", *(ROOT / "packaging/plugin").rglob("*")]
        contents = {file.relative_to(ROOT): file.read_bytes() for file in files if file.is_file()}
        super().setUp()
        for name, content in contents.items():
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            (COPY / name).write_bytes(content)

    def install(self, agent, *commands):
        self.merge(agent.settings_file, agent.settings)
        for command in commands:
            self.user(agent.command[0], *command.split(), environment=agent.environment)
        return agent

    def claude(self):
        checks = f"plugin validate {COPY}", f"plugin validate {COPY}/packaging/plugin"
        return self.install(agents.claude(), *checks, f"plugin marketplace add {COPY}", "plugin install sbdiag@sbdiag")

    def copilot(self):
        return self.install(agents.copilot(), f"plugin marketplace add {COPY}", "plugin install sbdiag@sbdiag")

    def gemini(self):
        return self.install(agents.gemini(), f"extensions install {COPY}/packaging/plugin --consent")

    def hook_state(self):
        (hook,) = json.loads(self.user("sbdiag", "doctor", "--format", "json", check=False))["hooks"]
        return hook

    def assert_switch_is_seen(self, agent, command):
        for verb, working in (("disable", False), ("enable", None)):
            self.user(agent.command[0], *command.format(verb).split(), environment=agent.environment)
            self.assertIs(self.hook_state()["working"], working, verb)

    def assert_works(self, agent):
        self.assertTrue(self.hook_state()["installed"])
        self.assert_told_of_a_root_cache(agent)
        self.assertTrue(any(words in self.model.requests[-1] for words in SKILL))

    def test_claude_plugin(self):
        self.assert_works(self.claude())

    def test_codex_plugin(self):
        codex = trusting(agents.codex(features={"plugins": True, "apps": False}))
        self.assert_works(self.install(codex, f"plugin marketplace add {COPY}", "plugin add sbdiag@sbdiag"))
        config = HOME / ".codex/config.toml"
        config.write_text(config.read_text().replace('sbdiag"]\nenabled = true', 'sbdiag"]\nenabled = false'))
        self.assertIs(self.hook_state()["working"], False)

    def test_copilot_plugin(self):
        self.assert_works(self.copilot())

    def test_gemini_extension(self):
        self.assert_works(self.gemini())

    def test_doctor_sees_claudes_switch(self):
        self.assert_switch_is_seen(self.claude(), "plugin {} sbdiag@sbdiag")

    def test_doctor_sees_copilots_switch(self):
        self.assert_switch_is_seen(self.copilot(), "plugin {} sbdiag@sbdiag")

    def test_doctor_sees_geminis_switch(self):
        self.assert_switch_is_seen(self.gemini(), "extensions {} sbdiag")

    def test_a_missing_program_is_mentioned_once_and_forgotten_when_it_is_back(self):
        copilot = self.copilot()
        for expected in (1, 0):
            shutil.move("/mnt/bin/sbdiag", "/mnt/away")
            self.session(copilot, "ls", "ls -a", "ls -l")
            self.assertEqual(self.model.requests[-1].count(MISSING), expected)
            shutil.move("/mnt/away", "/mnt/bin/sbdiag")
        self.session(copilot, "ls")
        self.assertEqual(list((HOME / ".local/state/sbdiag").glob("missing-*")), [])

    def test_claude_shows_its_user_that_the_program_is_missing(self):
        claude = self.claude()
        Path("/mnt/bin/sbdiag").unlink()
        self.session(claude, "ls", "ls -a")
        (transcript,) = (HOME / ".claude/projects").rglob("*.jsonl")
        self.assertEqual(sum("hook_system_message" in line and MISSING in line for line in transcript.open()), 1)
