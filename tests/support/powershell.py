"""conda-forge's PowerShell 7 for Linux, since Wine runs none."""

import subprocess

from tests.support.conda_tools import tool_env


def powershell(home, code, first_on_path="", **given):
    """Run a script that can ask no question, as under Ansible."""
    (script := home / "start.ps1").write_text(code)
    tools = tool_env("powershell", "powershell")
    variables = {"HOME": str(home), "LANG": "C.UTF-8", "DOTNET_ROOT": str(tools / "lib/dotnet"), **given}
    variables["PATH"] = f"{first_on_path}:{tools}/bin:/usr/bin:/bin".lstrip(":")
    variables |= {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    command = [tools / "bin/pwsh", "-NoProfile", "-NonInteractive", "-File", script]
    return subprocess.run(command, env=variables, capture_output=True)
