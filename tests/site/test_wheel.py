import re
import subprocess
import sys
from urllib.request import urlopen

import pytest

from tests.support.commands import PYTHON, ROOT, environment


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

    _, address = processes.serve(PYTHONPATH=str(target))
    assets = re.findall(r'"/(static/[^"]+)"', urlopen(address).read().decode())
    assert "static/dedupsite/site.css" in assets
    assert all(urlopen(address + asset).read() for asset in assets)
