import gzip
import os
import re
import subprocess
import sys
from urllib.request import urlopen

import pytest

from tests.support.commands import PYTHON, ROOT, environment
from tests.support.manual import one_off_commands, shell
from tests.support.small_sites import NAMES, SmallSite, article


def run_the_readme(folder, python, **variables):
    """The folder gets the files that its examples name."""
    site = SmallSite().add("/trees/fir?ref=menu", article("fir"), "Fir")
    for name in ("crawl", "old", "new"):
        (folder / f"{name}.warc.gz").write_bytes(gzip.compress(site.warc))
    (folder / "links.txt").write_text("https://example.com/item/1\nhttps://example.com/item/2\n")
    readme, variables = (ROOT / "README.md").read_text(), variables | {"DATABASE_URL": ""}
    commands = one_off_commands(readme)
    script = "\n".join(commands)
    done = shell(
        script,
        folder,
        [python, "-P", "-m", "dedupsite"],
        DEDUPSITE_HOME=str(folder / "readme"),
        **variables,
    )
    assert done.returncode == 0, done.stdout
    written = re.findall(r"(?:>|-o) (\S+)", script)
    assert len(written) > 5
    assert all((folder / name).stat().st_size for name in written)
    pages = (folder / "pages.txt").read_text().split()
    assert len(pages) == len(NAMES)
    code = re.search(r"(?s)```python\n(.*?)```", readme)[1] + "print(*urls, len(texts))"
    printed = subprocess.check_output(
        [python, "-c", code], cwd=folder, env=environment(**variables), text=True
    )
    assert printed.split() == [*pages, str(len(NAMES))]


@pytest.mark.slow
@pytest.mark.server
def test_the_readmes_examples_run_on_the_installation_under_test(tmp_path):
    """In CI, that is also the one that pip makes from a git URL."""
    run_the_readme(tmp_path, os.environ.get("TEST_PYTHON", sys.executable))


@pytest.mark.slow
@pytest.mark.unforked
def test_the_wheel_serves_and_dedups_without_the_checkout(processes, tmp_path):
    target = tmp_path / "installed"
    build = [*PYTHON, "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(build, cwd=ROOT, check=True)
    install = [*PYTHON, "pip", "install", "--no-deps", "--no-index", f"--target={target}"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True)
    installed = {"env": environment(PYTHONPATH=str(target)), "text": True, "cwd": tmp_path}

    code = "from dedupsite import settings; print(settings.TEMPLATES[0]['DIRS'][0])"
    templates = subprocess.check_output([sys.executable, "-c", code], **installed)
    assert templates.strip() == str(target / "dedupsite" / "templates")
    command = [target / "bin" / "dedupsite", "dedup", target / "dedupsite/catalog/example.txt"]
    assert len(subprocess.check_output(command, **installed).splitlines()) == 22

    run_the_readme(tmp_path, sys.executable, PYTHONPATH=str(target))

    _, address = processes.serve(PYTHONPATH=str(target))
    assets = re.findall(r'"/(static/[^"]+)"', urlopen(address).read().decode())
    assert "static/dedupsite/site.css" in assets
    assert all(urlopen(address + asset).read() for asset in assets)
