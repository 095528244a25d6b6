"""Finds the programs that the integration tests need, and runs them without a network."""

import os
import shutil
import subprocess
from functools import cache

import pytest

_UNSHARE_COMMAND = ["unshare", "--user", "--map-root-user", "--net"]


def require_tool(is_installed, packages):
    """Unless `is_installed`, fails in CI and skips elsewhere. `packages` are Debian's names."""
    if is_installed:
        return
    reason = f"not installed; run: apt-get install --no-install-recommends {packages}"
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@cache
def get_isolation_prefix():
    """The command prefix for a new network namespace, which has only loopback. Empty if the system allows none."""
    if shutil.which("unshare") and subprocess.run([*_UNSHARE_COMMAND, "true"], capture_output=True).returncode == 0:
        return _UNSHARE_COMMAND
    return []
