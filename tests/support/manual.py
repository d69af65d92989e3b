"""Takes examples from the manual, so that what is tested is what is written."""

import re
import shlex
import subprocess

from tests.support.commands import PYTHON, ROOT, environment


def example(page, start):
    """Return the page's one code block that starts so."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (block,) = [block for block in blocks if block.startswith(start)]
    return block


def shell(script, folder, program=None, **variables):
    """Run lines of the manual in a folder, with `./run` standing for the program."""
    command = shlex.join(map(str, program or [*PYTHON, "dedupsite"]))
    return subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script.replace("./run ", f"{command} ")],
        cwd=folder,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=120,
    )


def one_off_commands(block):
    """Return the lines that run the program and end by themselves, soon."""
    return re.findall(r"(?m)^\./run (?!serve|test|benchmark|drill| ).*", block)
