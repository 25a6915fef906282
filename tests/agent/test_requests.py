"""The first request that each of some questions leads to, kept in `requests.txt`.

After a change that is meant to alter them, run this with RECORD=1 and read the file's diff.
"""

import os
import re
from pathlib import Path

from tests.support.environments import install
from tests.support.files import write

RECORDED = Path(__file__).with_name("requests.txt")
KILN = '''
class Oven:
    "A kiln that fires pots."
    def fire(self, pot, slowly=False):
        """Fire a pot in the kiln.

        >>> Oven().fire("cup")
        'fired cup'
        """
def glaze(pot):
    "Glaze a pot."
'''
FILES = {
    "app.py": "def total(items):\n    return sum(items)\n",
    "shop/auth.py": "def check_login(user, password):\n    return user.password == password\n",
    "shop/orders.py": "import kiln\n\n\ndef second_order(pot):\n    return kiln.glaze(pot)\n",
}
BROKEN = "def bake(pot):\n    return kiln.glaze(pot, 2)\n\nTypeError: glaze() takes 1 argument"
SMALL, LARGE = ("-m", "tiny:1b"), ("-m", "big:70b")
QUESTIONS = [
    (SMALL, "Hi"),
    (SMALL, "What is 8347 * 219?"),
    (SMALL, "What is a session timeout?"),
    (SMALL, "Write a commit message for a typo fix."),
    (SMALL, "Write a Python script that counts words."),
    (SMALL, "Write a bash script that counts words."),
    (SMALL, "Write double(n)."),
    (SMALL, "Write load(path) as described at https://example.com/spec"),
    (SMALL, "Using kiln, write bake(pot) that fires a pot slowly."),
    (SMALL, "Con kiln, escribe bake(pot) que cueza una vasija despacio."),
    (SMALL, "Schreib mit kiln bake(pot), das einen Topf langsam brennt."),
    (SMALL, "用kiln写一个bake(pot)，慢慢烧制陶罐。"),  # noqa: RUF001
    (SMALL, "kiln: bake(pot, slowly). fire it"),
    (SMALL, "kiln fire pot slowly"),
    (SMALL, "How do I glaze a pot with kiln?"),
    (SMALL, "Is kiln still maintained?"),
    (SMALL, "What does kiln.Oven.fire return?"),
    (SMALL, "Parse this with clay.yaml"),
    (SMALL, f"{BROKEN}\n\nFix?"),
    (SMALL, "Why does this fail?\n```python\nfrom kiln import Oven\nOven().heat(1)\n```"),
    (SMALL, "Show me the code that handles login"),
    (SMALL, "Where is the password checked?"),
    (SMALL, "What does check_login do?"),
    (SMALL, "What does app.py do?"),
    (SMALL, "How do I set the heat on the kiln oven that we use?"),
    (SMALL, "ok, now do your second suggestion"),
    ((*SMALL, "--effort=quick"), "Using kiln, write bake(pot) that fires a pot slowly."),
    ((*SMALL, "--max-steps=0"), "Show me the code that handles login"),
    ((*SMALL, "--edit"), "Remove app.py"),
    ((*SMALL, "--edit"), "Remove app.py. This is important."),
    ((*SMALL, "--edit"), "Fix total in app.py so that it skips None."),
    ((*SMALL, "--edit"), "Corrige total en app.py para que omita None."),
    ((*SMALL, "--edit"), "Explain total in app.py. Do not change anything."),
    ((*SMALL, "--edit"), "Rename check_login to verify_login"),
    (LARGE, "Hi"),
    (LARGE, "Using kiln, write bake(pot) that fires a pot slowly."),
    (LARGE, "Write a Python script that counts words."),
    (LARGE, "Show me the code that handles login"),
    ((*LARGE, "--edit"), "Fix total in app.py so that it skips None."),
]
GOALS = {  # what the model says that the user wants, if it is asked
    "Write a Python script that counts words.": "function",
    "Write double(n).": "function",
    "Is kiln still maintained?": "fact",
    "Show me the code that handles login": "place",
    "Where is the password checked?": "place",
    "kiln fire pot slowly": "how",
    "How do I glaze a pot with kiln?": "how",
    "How do I set the heat on the kiln oven that we use?": "how",
    "Parse this with clay.yaml": "how",
    "Fix total in app.py so that it skips None.": "change",
    "Corrige total en app.py para que omita None.": "change",
    "Explain total in app.py. Do not change anything.": "explain",
    "Rename check_login to verify_login": "rename",
}


def described(chat):
    tools = ", ".join(tool["function"]["name"] for tool in chat.get("tools", ()))
    limits = {name: chat["options"].get(name) for name in ("num_predict", "stop")}
    lines = [f"tools: {tools}", f"think: {chat.get('think')}, {limits}"]
    return "\n".join(lines + [f"[{it['role']}] {it['content']}" for it in chat["messages"][1:]])


def test_the_requests_are_as_recorded(agent, ollama, project, site, registry):
    install(site, "kiln", "2.0", {"kiln.py": KILN})
    install(site, "clay.yaml", "1.0", {"clay/yaml.py": 'def parse(text):\n    "Parse YAML."'})
    write(project, FILES)
    ollama.add_model("big:70b", ["completion", "tools", "thinking"])
    parts = []
    for flags, question in QUESTIONS:
        ollama.script.clear()
        ollama.requests.clear()
        ollama.goal = GOALS.get(question, "other")
        ollama.will(*["Done."] * 9)
        agent("ask", "--no-save", *flags, question)
        asked = " (the model is asked for the goal)" * bool(ollama.asides)
        parts += [f"=== {' '.join(flags)} {question!r}{asked}", described(ollama.chats[0]), ""]
    text = re.sub(r" +$", "", "\n".join(parts), flags=re.MULTILINE)
    if os.environ.get("RECORD"):
        RECORDED.write_text(text, encoding="utf-8")
    assert text == RECORDED.read_text(encoding="utf-8")
