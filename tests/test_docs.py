import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {str(page.relative_to(ROOT)): page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}


def examples(name):
    return re.findall(r"```python\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", list(filter(examples, PAGES)))
def test_the_examples_run_without_a_warning(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples(name)), {})


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
