"""Imports everything once, and then forks for each command that `fork_client` asks for.

There are two servers. "libraries" has not read the settings, so it suits any environment. "site"
has also set Django up, and suits commands whose settings are the tests' own.
"""

import atexit
import fcntl
import gc
import io
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import warnings
from contextlib import suppress
from importlib import import_module

from tests.support.fork_client import NUMBER_BYTES, pack, site_state, startup_state
from tests.support.forking import YOUNG_OBJECTS

# None of these reads the settings. Each comes with all the modules below it.
LIBRARIES = """
axes.apps celery.app celery.fixups celery.loaders chardet dj_database_url django.contrib.admin.apps
django.contrib.auth.hashers django.core.management django.core.wsgi django.db.backends.sqlite3
django.db.migrations django.middleware django.template django.templatetags django.views filters
gunicorn.app.wsgiapp gunicorn.workers.gthread openpyxl pydantic.main pydantic.fields redis.client
resiliparse.extract.html2text rq.worker scrapy.cmdline scrapy.commands scrapy.core
scrapy.downloadermiddlewares scrapy.extensions scrapy.spidermiddlewares similarity xlsxwriter
"""
MAX_FILES = 64


def import_package(name):
    """Import all that can be. A module that cannot will fail again in the command that needs it."""
    with suppress(Exception):
        package = import_module(name)
        for module in pkgutil.iter_modules(getattr(package, "__path__", []), f"{name}."):
            if not module.name.endswith(".__main__"):
                import_package(module.name)


def load_kernels():
    """Load the machine code that numba has on disk, as each kernel's first call would."""
    from numba.core.registry import CPUDispatcher, cpu_target

    cpu_target.target_context.refresh()
    for kernel in [each for each in gc.get_objects() if type(each) is CPUDispatcher]:
        with suppress(AttributeError):  # It has no cache.
            for signature, *_ in kernel._cache._cache_file._load_index():
                kernel.compile(signature)


def load_libraries():
    settings = os.environ.pop("DJANGO_SETTINGS_MODULE")
    show, warnings.showwarning = warnings.showwarning, lambda *_: None  # Some are deprecated.
    for name in LIBRARIES.split():
        import_package(name)
    warnings.showwarning = show
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    load_kernels()
    sys.modules["django.contrib.auth.hashers"].PBKDF2PasswordHasher.iterations = 1


def load_site():
    with suppress(Exception):
        import_module("django").setup()
        import_package("dedupsite")
        import_module("django.db.migrations.loader").MigrationLoader(None)


def wait_for(*sources):
    """Return those that can be read. End when the tests close standard input."""
    ready = select.select([sys.stdin, *sources], [], [])[0]
    if sys.stdin in ready:
        os._exit(0)
    return ready


def serve(listener):
    """Return only in a fork, with its client's link."""
    gc.freeze()
    links = {}
    while True:
        for ready in wait_for(listener, *links):
            if ready is listener:
                link, _ = listener.accept()
                if not (fork := os.fork()):
                    return link.detach()
                links[os.pidfd_open(fork)] = fork, link
            else:
                fork, link = links.pop(ready)
                os.close(ready)
                status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
                with link, suppress(OSError):
                    link.sendall(pack(status))


def take_over(descriptor):
    """Become the process that the client would have been, and return its arguments."""
    os.setsid()
    with socket.socket(fileno=descriptor) as link:
        size, (lifeline, *received), *_ = socket.recv_fds(link, NUMBER_BYTES, MAX_FILES)
        request = link.recv(int.from_bytes(size, sys.byteorder), socket.MSG_WAITALL)
        arguments, folder, variables, numbers = marshal.loads(request)
        # The client cannot pass SIGKILL on. The kernel does, when its end of this pipe closes.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        link.sendall(pack(os.getpid()))
    spare = max(numbers + received) + 1
    lifeline = fcntl.fcntl(lifeline, fcntl.F_DUPFD_CLOEXEC, spare)
    copies = [fcntl.fcntl(each, fcntl.F_DUPFD, spare) for each in received]
    for number, copy in zip(numbers, copies, strict=True):
        os.dup2(copy, number)
    for number in {*map(int, os.listdir("/proc/self/fd"))} - {lifeline, *numbers}:
        with suppress(OSError):
            os.close(number)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    open_streams()
    return arguments


def open_streams():
    """Buffer the standard streams as a new interpreter would."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        old = getattr(sys, name)
        unbuffered = bool(number and os.environ.get("PYTHONUNBUFFERED"))
        raw = open(number, "wb" if number else "rb", 0 if unbuffered else -1, closefd=False)  # noqa: SIM115
        getattr(raw, "raw", raw).name = f"<{name}>"
        by_line = not unbuffered and (name == "stderr" or raw.isatty())
        new = io.TextIOWrapper(raw, old.encoding, old.errors, "\n", by_line, unbuffered)
        setattr(sys, name, new)
        setattr(sys, f"__{name}__", new)


def leave(statuses):
    """Skip the freeing of all modules, which takes longer than most commands.

    After a traceback, or a flush that fails, the interpreter ends in its own way and says why.
    """
    if statuses and isinstance(statuses[0], int):
        with suppress(Exception):
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                stream.flush()
            os._exit(statuses[0])


def main(folder, with_site):
    atexit.register(leave, statuses := [])  # As the first, it runs after all the others.
    listeners = {}
    for name in ("libraries", "site"):
        listeners[name] = socket.create_server(f"{folder}/{name}", family=socket.AF_UNIX)
    with open(f"{folder}/state", "wb") as file:
        marshal.dump((startup_state(), site_state() if with_site else None), file)
    print(flush=True)  # Clients can connect from now on, and wait for their turn.
    gc.disable()
    wait_for(*listeners.values())
    load_libraries()
    name = "site" if with_site and os.fork() else "libraries"
    if name == "site":
        wait_for(listeners[name])
        load_site()
    link = serve(listeners[name])
    for listener in listeners.values():
        listener.close()
    module, *words = take_over(link)
    gc.enable()
    gc.set_threshold(YOUNG_OBJECTS)
    sys.argv = [module, *words]
    sys.executable = f"{folder}/python"  # What `serve` starts is forked too.
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as end:
        statuses.append(end.code or 0)
        raise


if __name__ == "__main__":
    main(sys.argv[1], with_site=sys.argv[2] == "sqlite")
