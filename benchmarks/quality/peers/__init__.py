"""Other tools that do the same jobs. Each is a script, run by the Python that ISID_PEERS names."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_PYTHON = os.environ.get("ISID_PEERS", sys.executable)
# Captured before a benchmark redirects the XDG directories, so that a peer's model is downloaded only once.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run_peer(name: str, payload: object, python: str = _PYTHON) -> dict[str, Any] | None:
    """The script's JSON output, or None if one of its dependencies is not installed."""
    script = Path(__file__).with_name(f"{name}.py")
    process = subprocess.run(
        [python, script], input=json.dumps(payload), capture_output=True, text=True, env=_ENVIRONMENT
    )
    if "ModuleNotFoundError" in process.stderr:
        return None
    if process.returncode:
        raise RuntimeError(f"The peer {name} failed:\n{process.stderr}")
    return json.loads(process.stdout)
