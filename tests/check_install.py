"""Installs isid outside the checkout, from a wheel and from a git URL, and opens the demo in a terminal."""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from benchmarks.terminal import Terminal

checkout = Path(__file__).resolve().parents[1]
with tempfile.TemporaryDirectory() as name:
    directory = Path(name)
    os.chdir(directory)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", checkout], check=True)
    venv.create("env", with_pip=True)
    for kind, source in (("wheel", next(directory.glob("isid-*.whl"))), ("git", f"git+{checkout.as_uri()}")):
        subprocess.run(["env/bin/pip", "install", "-q", source], check=True)
        homes = {f"XDG_{home}_HOME": str(directory / kind / home) for home in ("CACHE", "DATA", "CONFIG")}
        with Terminal([str(directory / "env/bin/isid"), "demo"], **homes) as terminal:
            terminal.wait_for_text("Lantern")
        subprocess.run(["env/bin/pip", "uninstall", "-q", "-y", "isid"], check=True)
        print(f"isid demo works when installed from a {kind} source")
