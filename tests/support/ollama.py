"""A scripted model behind Ollama's wire format."""

import json
import random
import threading
from dataclasses import replace

from tests.support.server import Reply, Server


def lines(*objects):
    return Reply(json.dumps(each, ensure_ascii=False).encode() + b"\n" for each in objects)


def delta(**message):
    return {"message": {"role": "assistant", "content": ""} | message, "done": False}


def done(reason="stop", **message):
    return delta(**message) | {"done": True, "done_reason": reason, "eval_count": 7}


def say(*chunks):
    return lines(*(delta(content=chunk) for chunk in chunks), done())


def prose(words):
    """Text that does not go round in circles, at a token a word."""
    choice = random.Random(words).choice
    return " ".join(choice("here are quite a few more words".split()) for _ in range(words))


class Held:
    """A reply that waits until the test lets it go."""

    def __init__(self, reply):
        self.is_asked, self._is_free, self._reply = threading.Event(), threading.Event(), reply

    def __call__(self, _):
        self.is_asked.set()
        self._is_free.wait(30)
        return self._reply

    def let_go(self):
        self._is_free.set()


def native_call(tool, /, **arguments):
    return {"id": "call_1", "function": {"name": tool, "arguments": arguments}}


def call(tool, /, **arguments):
    return lines(delta(tool_calls=[native_call(tool, **arguments)]), done())


def render(chat):
    """A chat template. Like most, it trims and closes every message."""
    turns = (f"<{it['role']}>{it['content'].strip()}<end>" for it in chat["messages"])
    return f"{json.dumps(chat['tools']) if 'tools' in chat else ''}{''.join(turns)}<assistant>"


def as_chat(raw, renderings):
    """A raw request as the chat that was rendered for it, with the prefill as a last message."""
    prompt = raw["prompt"]
    rendered = max(filter(prompt.startswith, list(renderings)), key=len, default="")
    chat = renderings.get(rendered, {"messages": []})
    messages = [*chat["messages"], {"role": "assistant", "content": prompt[len(rendered) :]}]
    kept = {key: chat[key] for key in chat.keys() & {"tools"}}
    return {key: raw[key] for key in raw.keys() - {"prompt"}} | kept | {"messages": messages}


class FakeOllama(Server):
    type = "ollama"
    overflow = "the input length exceeds the context length"
    say = staticmethod(say)
    call = staticmethod(call)

    def __init__(self, port=0):
        super().__init__(port)
        self.models = {}
        self.script = []
        self.goal = (
            "other"  # the answer to any question about the user's message, apart from the script
        )
        self.new_name = ""  # the name that it reads in the message, or `old -> new`, likewise
        self.calls = []  # what it writes when it is to try its code, likewise
        self.default_window = 4096
        self.loaded = {}  # the window of each model in memory
        self.loads = []  # the window of each load
        self.template = render
        self._renderings = {}
        self.routes = {
            "/api/version": Reply({"version": "0.24.0"}),
            "/api/tags": lambda _: Reply({"models": [tag for tag, _ in self.models.values()]}),
            "/api/ps": self._ps,
            "/api/show": self._show,
            "/api/chat": self._chat,
            "/api/generate": self._generate,
        }
        self.add_model("tiny:1b")

    def add_model(self, name, capabilities=("completion", "tools"), size=1000, **extra):
        facts = {"general.architecture": "llama", "llama.context_length": 32768}
        info = {"capabilities": list(capabilities), "model_info": facts} | extra
        self.models[name] = {"name": name, "size": size, "details": {"family": "llama"}}, info

    def will(self, *replies):
        self.script += [say(each) if isinstance(each, str) else each for each in replies]

    def think(self, thought, text):
        return lines(delta(thinking=thought), done(content=text))

    def run_out(self, text):
        return lines(done("length", content=text))

    def break_off(self, text):
        return lines(delta(content=text))

    def refuse(self, status, message, **headers):
        return Reply({"error": message}, status, headers)

    @property
    def chats(self):
        """Every request for a reply, in order. A raw one is given as `as_chat` says."""
        return [chat for chat in self._all_chats() if not (is_warm_up(chat) or _is_aside(chat))]

    @property
    def asides(self):
        """The requests that ask about the user's message, or for a call to try the code with."""
        return list(filter(_is_aside, self._all_chats()))

    @property
    def warm_ups(self):
        return [chat for chat in self._all_chats() if is_warm_up(chat)]

    def chat_of(self, request):
        """The chat in a request for a reply, or None for any other request."""
        if request.path == "/api/chat" and "_debug_render_only" not in request.json:
            return request.json
        if request.path == "/api/generate" and request.json.get("raw"):
            return as_chat(request.json, self._renderings)
        return None

    def _all_chats(self):
        return filter(None, map(self.chat_of, self.requests))

    def _ps(self, _):
        models = [{"name": name, "context_length": it} for name, it in self.loaded.items()]
        return Reply({"models": models})

    def _load(self, body):
        name = body["model"] if ":" in body["model"] else f"{body['model']}:latest"
        window = body.get("options", {}).get("num_ctx", self.default_window)
        if self.loaded.get(name) != window:
            self.loaded[name] = window
            self.loads.append(window)

    def _render(self, chat):
        prompt = self.template(chat)
        self._renderings[prompt] = chat
        return lines(delta() | {"_debug_info": {"rendered_template": prompt}})

    def _generate(self, request):
        if not (chat := self.chat_of(request)):
            self._load(request.json)
            return Reply({"response": "", "done": True, "done_reason": "load"})
        reply = self._chat(replace(request, body=json.dumps(chat).encode()))
        is_stream = not isinstance(reply.body, bytes | dict | list)
        return replace(reply, body=map(_as_generated, reply.body)) if is_stream else reply

    def _show(self, request):
        name = request.json["model"]
        if name in self.models:
            return Reply(self.models[name][1])
        return Reply({"error": f"model '{name}' not found"}, 404)

    def _chat(self, request):
        self._load(request.json)
        if request.json.get("_debug_render_only"):
            return self._render(request.json)
        if is_warm_up(request.json):
            return self.run_out("I")
        if _is_for_call(request.json):
            written = self.calls.pop(0) if self.calls else ""
            return say(written) if isinstance(written, str) else written
        if _is_aside(request.json):
            is_choice = "format" in request.json or not self.new_name
            return say(json.dumps(self.goal if is_choice else self.new_name))
        if not self.script:
            return Reply({"error": "the test's script has run out"}, 418)
        reply = self.script.pop(0)
        return reply(request) if callable(reply) else reply


def _as_generated(line):
    """A line of a chat's stream as /api/generate gives it, which finds no calls in raw text."""
    event = json.loads(line)
    message = event.pop("message", {})
    return json.dumps({"response": message.get("content", "")} | event).encode() + b"\n"


def _is_aside(chat):
    return chat["messages"][0]["content"].startswith("Say ") or _is_for_call(chat)


def _is_for_call(chat):
    last = chat["messages"][-1]["content"]
    return "on small, valid data" in last or "To try it, first write" in last


def is_warm_up(chat):
    return chat["options"]["num_predict"] == 1
