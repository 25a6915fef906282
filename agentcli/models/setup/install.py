"""Installing conda-forge's build of Ollama into our data folder."""

import sys
from pathlib import Path

from agentcli.base.conda import Program
from agentcli.base.feedback import Feedback

OLLAMA = Program(
    "Ollama",
    package="ollama",
    command="ollama",
    by_hand="Install Ollama from https://ollama.com/download",
    build_for=lambda has_cuda: "*" if has_cuda else "cpu*",
)


def install_ollama(feedback: Feedback) -> Path:
    """Ask for consent, install Ollama and return the path of its program."""
    if sys.platform == "win32":
        feedback.notice(
            f"conda-forge's Ollama for Windows uses only the CPU. For a GPU: {OLLAMA.by_hand}."
        )
    return OLLAMA.install(feedback)
