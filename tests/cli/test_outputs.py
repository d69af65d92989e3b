"""Every output is whole, or the status says that it is not."""

import json
import os
import resource
import select
import signal
import subprocess
import zipfile
from pathlib import Path

import pytest

from filters import canonical_url, open_filter
from tests.support.commands import PYTHON, dedupsite, environment, wait_for
from tests.support.review import settle
from tests.support.texts import article, lines_of
from tests.support.uploads import imported, numbered

EARLIER = b"earlier\n" * 999
PAGES = [
    {"url": f"https://h{n // 5}.example/{'p' * 150}/{n}{query}", "text": article(n, 30)}
    for n in range(1500)
    for query in ("", "?ref=x")
]
# Each prints more than a pipe holds. OUT is the file that it also writes.
LONG = [
    "dedup pages.jsonl --report OUT",
    "dedup pages.jsonl --filter memory:// --report OUT",
    "dedup pages.jsonl --collection NEW --report OUT",
    "similar pages.jsonl --keep 1 --report OUT",
    "similar --collection c --keep 1 --report OUT",
    "neardup pages.jsonl --keep 1 --report OUT",
    "neardup --collection c --keep 1 --report OUT",
    "suggest pages.jsonl --save OUT",
    "similar pages.jsonl",
    "similar --collection c",
    "neardup pages.jsonl",
    "neardup --collection c",
    *(f"export c --format {name}" for name in ("text", "csv", "jsonl", "xlsx")),
]
SHORT = ["stats c", "rules c", "token create admin", "token list", "--help", "version"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("urls.txt").write_text("".join(f"{url}\n" for url in numbered(30_000)))


def start(command, **options):
    words = command.replace("NEW", os.urandom(4).hex()).split()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    variables = environment(PYTHONUNBUFFERED="1")
    return subprocess.Popen([*PYTHON, "dedupsite", *words], env=variables, **options)


def ended(command, **options):
    with start(command, **options) as process:
        out, said = process.communicate(timeout=120)
    assert b"Traceback" not in said
    assert b"Exception ignored" not in said
    assert list(Path().glob(".*")) == []
    return process.returncode, out, said.decode()


def shell(line):
    command = f'dedupsite() {{ {" ".join(PYTHON)} dedupsite "$@"; }}; set -o pipefail; {line}'
    options = {"capture_output": True, "text": True, "env": environment(), "timeout": 60}
    return subprocess.run(["bash", "-c", command], **options)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.fixture
def full_disk():
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "wb") as file:
        yield file


@pytest.mark.sampled(every=11)
@pytest.mark.embedded
@pytest.mark.parametrize("command", LONG + SHORT)
def test_each_output_is_whole_or_the_status_is_not_0(
    transactional_db, admin_user, command, closed_pipe, full_disk
):
    Path("pages.jsonl").write_text("\n".join(lines_of(PAGES)))
    if " c" in command:
        imported(lines_of(PAGES))
        settle()
    if command == "token list":
        ended("token create admin")
    status, whole, _ = ended(command)
    assert status == 0
    assert len(whole) > (100_000 if command in LONG else 0)
    report = Path("OUT").read_bytes() if "OUT" in command else EARLIER

    def after(**options):
        Path("OUT").write_bytes(EARLIER)
        return ended(command, **options)[0], Path("OUT").read_bytes()

    assert after(stdout=closed_pipe) == (141, EARLIER if "--filter" in command else report)
    assert after(stdout=full_disk) == (1, EARLIER)
    if command in LONG:
        with start(command) as process:
            select.select([process.stdout], [], [], 120)
            process.terminate()
            assert process.wait(60) == 128 + signal.SIGTERM
            assert b"Traceback" not in process.stderr.read()
        assert (Path("OUT").read_bytes(), list(Path().glob(".*"))) == (EARLIER, [])
    if "OUT" in command:
        piped = command.replace("OUT", f"/dev/fd/{closed_pipe}")
        status, out, said = ended(piped, pass_fds=[closed_pipe])
        assert (status, out) == (141, whole)
        assert "is not whole" in said
        status, _, said = ended(command.replace("OUT", "/dev/full"))
        assert status == 1
        assert "/dev/full cannot be written: No space left" in said


@pytest.mark.parametrize("command", ["dedup urls.txt", "help"])
def test_a_short_write_is_noticed_without_a_buffer(command, monkeypatch):
    monkeypatch.setenv(
        "PYTHONDONTWRITEBYTECODE", "1"
    )  # Python would store its own files cut short.

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    Path("urls.txt").write_text("\n".join(numbered(50)))
    with open("out", "wb") as out:
        status, _, said = ended(command, stdout=out, preexec_fn=limit)
    assert status == 1
    assert "File too large" in said


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize(
    "command",
    ["neardup pages.jsonl", "suggest pages.jsonl", "dedup urls.txt --no-static", "dedup -"],
)
def test_a_full_temporary_folder_is_named(command, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    Path("pages.jsonl").write_text("\n".join(lines_of(PAGES)))
    with zipfile.ZipFile("urls.zip", "w") as archive:
        archive.write("urls.txt")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with subprocess.Popen(["cat", "urls.zip"], stdout=subprocess.PIPE) as piped:
        status, _, said = ended(command, stdin=piped.stdout, preexec_fn=limit)
    assert status == 1
    assert f"dedupsite: the temporary folder {tmp_path} cannot be written" in said
    assert "set TMPDIR" in said


def test_a_closed_or_full_standard_error_does_not_touch_the_list(full_disk):
    for redirection in ("2>&-", "2>/dev/full"):
        result = shell(f"dedupsite dedup urls.txt urls.txt {redirection}")
        assert (result.returncode, result.stdout) == (0, Path("urls.txt").read_text())
    assert shell("dedupsite dedup urls.txt --report r >&-").returncode == 1
    assert not Path("r").exists()


@pytest.mark.unforked
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bloom://{}/seen", "bdb://{}/seen", "redis"])
def test_a_filter_records_only_what_was_printed(kind, tmp_path, request, full_disk):
    if kind.startswith("bdb"):
        pytest.importorskip("berkeleydb")
    url = request.getfixturevalue("redis_server").url if kind == "redis" else kind.format(tmp_path)
    command = f"dedup urls.txt --filter {url}"
    assert shell(f"dedupsite dedup urls.txt --filter '{url}' | head -1").returncode == 141
    assert ended(command, stdout=full_disk)[0] == 1
    for number, status in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        with start(command) as process:
            select.select([process.stdout], [], [], 120)
            process.send_signal(number)
            assert process.wait(60) == status
    with open_filter(url) as seen:
        assert len(seen) == 0
    assert ended(command)[:2] == (0, Path("urls.txt").read_bytes())
    assert ended(command)[:2] == (0, b"")


def test_a_report_is_untouched_while_it_is_being_written():
    Path("r").write_bytes(EARLIER)
    with start("dedup - --report r", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(Path("urls.txt").read_bytes())
        process.stdin.flush()
        wait_for(lambda: any(draft.stat().st_size for draft in Path().glob(".*")))
        process.kill()
    assert Path("r").read_bytes() == EARLIER


def test_a_replaced_report_keeps_its_link_and_its_mode():
    Path("real").write_bytes(EARLIER)
    Path("real").chmod(0o640)
    Path("link").symlink_to("real")
    assert ended("dedup urls.txt --report link")[0] == 0
    assert Path("link").is_symlink()
    assert Path("real").stat().st_mode & 0o777 == 0o640
    assert len(Path("real").read_text().splitlines()) == 30_000


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dedup - --report urls.txt < urls.txt", "--report would overwrite the input stdin"),
        ("dedup urls.txt --report same", "--report would overwrite the input urls.txt"),
        ("dedup urls.txt >> urls.txt", "standard output would overwrite the input urls.txt"),
        ("dedup . >> same", "standard output would be read as part of the folder"),
        ("dedup urls.txt --rules r.json --report r.json", "would overwrite the rules file"),
        ("similar urls.txt --keep 1 --rules r.json --report r.json", "overwrite the rules file"),
        ("dedup urls.txt --filter bloom://f --report f", "--report would overwrite the filter"),
        ("dedup urls.txt --filter bloom://new --report new", "--report would overwrite the filter"),
        ("dedup urls.txt --filter bloom://f >> f", "standard output would overwrite the filter"),
        ("dedup urls.txt --filter bdb://d --report d/x", "in the folder of the filter"),
        ("dedup urls.txt --report f >> f", "--report would overwrite standard output"),
        ("dedup urls.txt --report /dev/stdout >> f", "--report would overwrite standard output"),
        ("neardup - --keep --report urls.txt < urls.txt", "would overwrite the input stdin"),
        ("suggest - --save urls.txt < urls.txt", "--save would overwrite the input stdin"),
    ],
)
def test_an_output_may_not_be_an_input_or_another_output(line, cause):
    Path("r.json").write_text('{"version": 1}')
    Path("f").write_bytes(EARLIER)
    os.link("urls.txt", "same")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = shell(f"ulimit -f 20000; dedupsite {line}")
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.embedded
def test_a_report_may_not_replace_the_database(transactional_db, settings):
    database = settings.DATABASES["default"]["NAME"]
    result = dedupsite("dedup", "urls.txt", "--collection=c", "--report", database)
    assert "--report would overwrite the database" in result.stderr


def test_a_report_to_standard_error_is_added_to_its_log():
    Path("log").write_bytes(EARLIER)
    assert shell("dedupsite dedup urls.txt --report /dev/stderr 2>> log").returncode == 0
    *lines, summary = Path("log").read_bytes().removeprefix(EARLIER).splitlines()
    assert Path("log").read_bytes().startswith(EARLIER)
    assert [json.loads(line)["url"] for line in lines] == numbered(30_000)
    assert summary.startswith(b"30,000 records")


def test_suggest_that_finds_nothing_leaves_a_rules_file_alone():
    Path("r.json").write_text(rules := '{"version": 1, "ignore": ["www"]}')
    result = dedupsite("suggest", "-", "--save", "r.json", stdin="https://example.com/")
    assert (result.returncode, Path("r.json").read_text()) == (0, rules)
    assert "r.json is left as it was" in result.stderr
    dedupsite("suggest", "-", "--save", "first.json", stdin="https://example.com/")
    assert json.loads(Path("first.json").read_text())["parameters"] == []


def test_no_control_character_reaches_a_list_or_a_message(transactional_db):
    urls = [
        f"https://example.com/a\x1bc?x={odd}" for odd in ("\x9b2J", "\x7f1", "\x07\x08b", "c\x01")
    ]
    rows = [
        {"url": url, "text": "a\x9b\x1b[2J\rb", "t\x9b": "\x1bc"} for url in [*urls, "\x1bc\x9b"]
    ]
    Path(name := "\x1bc\x9b.jsonl").write_text("\n".join(lines_of(rows)))
    commands = [
        ["dedup", name],
        ["dedup", name, "--filter=memory://"],
        ["dedup", name, "--collection=c"],
    ]
    for source in (name, "--collection=c"):
        for command in ("similar", "neardup"):
            commands += [[command, source], [command, source, "--keep=1", "--report=/dev/stderr"]]
    for what in ("kept", "rejections", "report"):
        commands += [
            ["export", "c", f"--what={what}", f"--format={f}"] for f in ("text", "csv", "jsonl")
        ]
    for words in [*commands, ["dedup", name, "--\x1bc"]]:
        with start(" ".join(words)) as process:
            written = b"".join(process.communicate()).decode().replace("\r\n", "\n")
        assert process.returncode == (0 if words in commands else 2)
        assert [c for c in written if c < " " or "\x7f" <= c <= "\x9f"] == [
            c for c in written if c in "\t\n"
        ], words
    printed = dedupsite("dedup", name).stdout.splitlines()
    assert list(map(canonical_url, printed)) == list(map(canonical_url, urls))
    exported = dedupsite("export", "c", "--format=jsonl").stdout.splitlines()
    assert [json.loads(line)["url"] for line in exported] == urls
