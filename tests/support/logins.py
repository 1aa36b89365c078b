"""A mirror that demands a secret, and the search for files that give it away."""

import base64
import os
from pathlib import Path
from urllib.parse import quote

PASSWORD = "Zq7'$x%@ #?/Zq7"  # every secret here holds Zq7


def leaks(*folders):
    files = (file for folder in folders for file in Path(folder).rglob("*") if file.is_file())
    return [file for file in files if b"Zq7" in file.read_bytes() or "Zq7" in str(file)]


def guarded(mirror, how):
    """The mirror's address with a secret, which it then demands."""
    if how == "token":
        for folder in (mirror.root, mirror.root / "conda"):  # conda moves the token to just before the channel's name
            (folder / "t").mkdir()
            os.symlink(folder, folder / "t/tk-Zq7")
        mirror.faults.append(lambda handler: "/t/tk-Zq7/" not in handler.path and handler.reply(403))
        return f"{mirror.url}/t/tk-Zq7"
    login = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
    challenge = {"WWW-Authenticate": 'Basic realm="lab"'}
    mirror.faults.append(lambda h: h.headers["Authorization"] != login and h.reply(401, headers=challenge))
    return mirror.url.replace("://", f"://me:{PASSWORD if how == 'pasted' else quote(PASSWORD, safe='')}@")
