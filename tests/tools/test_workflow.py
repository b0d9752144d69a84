"""Nothing here can run GitHub's workflows, so they are only checked."""

from commands import ROOT, lacks, run

ACTIONLINT = ROOT / ".tools/actionlint/bin/actionlint"


def test_actionlint_accepts_the_workflows():
    if not ACTIONLINT.exists():
        lacks("actionlint; see tools/setup/ports.sh")
    workflows = list((ROOT / ".github/workflows").glob("*.yml"))
    assert workflows
    assert run(ACTIONLINT, *workflows, cwd=ROOT) == ""
