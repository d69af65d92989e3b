"""Stands in for `python`: has a fork server run `-P -m MODULE`, and behaves as that process does.

The fork gets this process's open files, folder and environment, and the signals sent to it. Where
a fork would differ from a new interpreter, this process becomes the real `python` instead.

It starts for every command, so it imports only what is built in.
"""

import _signal as signal
import _socket as socket
import marshal
import os
import resource
import sys

MODULES = ("dedupsite", "gunicorn", "scrapy")
PASSED_ON = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
NUMBER_BYTES = 4


def variables(*prefixes):
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


def startup_state():
    """Return what an interpreter is given once, and a fork cannot be given anew."""
    read = variables("PYTHON", "LANG", "LC_", "TZ", "TMPDIR", "NUMBA_")
    read.pop("PYTHONUNBUFFERED", None)
    os.umask(mask := os.umask(0))
    ignored = [signal.getsignal(number) == signal.SIG_IGN for number in PASSED_ON]
    return read, mask, ignored, resource.getrlimit(resource.RLIMIT_FSIZE)


def site_state():
    """Return what the settings are made from."""
    return variables("DEDUPSITE_", "DJANGO_", "DATABASE_URL", "REDIS_URL")


def pack(number):
    return number.to_bytes(NUMBER_BYTES, sys.byteorder, signed=True)


def receive_number(link):
    if not (data := link.recv(NUMBER_BYTES, socket.MSG_WAITALL)):
        sys.exit("The tests' fork server has ended.")
    return int.from_bytes(data, sys.byteorder, signed=True)


def choose_server(folder, arguments, files):
    if arguments[:2] != ["-P", "-m"] or arguments[2] not in MODULES or files[:3] != [0, 1, 2]:
        return None
    with open(f"{folder}/state", "rb") as file:
        startup, site = marshal.load(file)
    if startup != startup_state():
        return None
    return "site" if arguments[2] == "dedupsite" and site == site_state() else "libraries"


def main(folder, *arguments):
    arguments = list(arguments)
    # The listing names its own descriptor too, which is closed by now.
    files = sorted(int(n) for n in os.listdir("/proc/self/fd") if os.path.lexists(f"/dev/fd/{n}"))
    if not (server := choose_server(folder, arguments, files)):
        os.execv(sys.executable, [sys.executable, *arguments])

    signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
    link = socket.socket(socket.AF_UNIX)
    link.connect(f"{folder}/{server}")
    request = marshal.dumps((arguments[2:], os.getcwd(), dict(os.environ), files))
    lifeline, _ = os.pipe()
    rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, b"".join(map(pack, [lifeline, *files]))
    link.sendmsg([pack(len(request))], [rights])
    link.sendall(request)
    fork = receive_number(link)

    def pass_on(number, _):
        try:  # noqa: SIM105
            os.kill(fork, number)
        except ProcessLookupError:
            pass

    for number in PASSED_ON:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
    if (status := receive_number(link)) < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
