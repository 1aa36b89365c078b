"""On Windows Python under Wine: what gpuenv started ends when gpuenv is killed."""

from tests.support import wine

# Each generation starts the next. The last one holds a socket open, so its end can be seen.
FAMILY = """
import socket, subprocess, sys
from provisioner.system import process
role, *more = sys.argv[1:]
again = [sys.executable, __file__]
if role == "test":
    for starter in ("tied", "plain"):
        with socket.create_server(("127.0.0.1", 0)) as server:
            parent = subprocess.Popen([*again, starter, str(server.getsockname()[1])])
            server.settimeout(300)
            with server.accept()[0] as connection:
                parent.kill()
                parent.wait()
                connection.settimeout(60 if starter == "tied" else 2)
                try:
                    connection.recv(1)
                except TimeoutError:
                    print(starter, "lives")
                    continue
                except ConnectionError:
                    pass
                print(starter, "ended")
elif role == "last":
    socket.create_connection(("127.0.0.1", int(more[0]))).recv(1)
else:
    (process.run if role == "tied" else subprocess.run)([*again, "last" if role == "middle" else "middle", *more])
"""


def test_a_grandchild_ends_with_a_killed_gpuenv():
    with wine.user() as user:
        (user.home / "family.py").write_text(FAMILY)
        done = user.run(wine.python(), user.home / "family.py", "test")
    assert done.stdout == "tied ended\nplain lives\n", done.stderr
