"""`sbdiag run` inside a real sandbox, where an agent that diagnoses itself stands."""

from trial import HOME, Trial


class RunInsideTest(Trial):
    def assert_sandbox_is_blamed(self, *sandbox):
        output = self.user(*sandbox, "--", "sbdiag", "run", "--", "touch", HOME / "data/a", check=False)
        self.assertRegex(output, r"sandbox.* blocked a write \(likely\)")
        self.assertNotIn("sbdiag run", output)

    def test_run_inside_sandbox_runtime(self):
        self.assert_sandbox_is_blamed("srt")

    def test_run_inside_codex(self):
        self.assert_sandbox_is_blamed("codex", "sandbox")
