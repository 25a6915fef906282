"""A scripted model behind Ollama's wire format."""

import json
import random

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


def native_call(tool, /, **arguments):
    return {"id": "call_1", "function": {"name": tool, "arguments": arguments}}


def call(tool, /, **arguments):
    return lines(delta(tool_calls=[native_call(tool, **arguments)]), done())


class FakeOllama(Server):
    type = "ollama"
    overflow = "the input length exceeds the context length"
    say = staticmethod(say)
    call = staticmethod(call)

    def __init__(self, port=0):
        super().__init__(port)
        self.models = {}
        self.script = []
        self.closes_turns = False  # as most templates do, after a last message of the assistant
        self.routes = {
            "/api/version": Reply({"version": "0.24.0"}),
            "/api/tags": lambda _: Reply({"models": [tag for tag, _ in self.models.values()]}),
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
        return [chat for chat in self._all_chats() if not _is_warm_up(chat)]

    @property
    def warm_ups(self):
        return [chat for chat in self._all_chats() if _is_warm_up(chat)]

    def _all_chats(self):
        chats = (request.json for request in self.requests if request.path == "/api/chat")
        return [chat for chat in chats if "_debug_render_only" not in chat]

    def _render(self, chat):
        turns = "<end>".join(f"<{each['role']}>{each['content']}" for each in chat["messages"])
        prompt = turns + "<end><assistant>" * self.closes_turns
        return lines(delta() | {"_debug_info": {"rendered_template": prompt}})

    def _generate(self, _):
        events = [json.loads(line) for line in self.script.pop(0).body]
        return lines(*({"response": event.pop("message")["content"]} | event for event in events))

    def _show(self, request):
        name = request.json["model"]
        if name in self.models:
            return Reply(self.models[name][1])
        return Reply({"error": f"model '{name}' not found"}, 404)

    def _chat(self, request):
        if request.json.get("_debug_render_only"):
            return self._render(request.json)
        if _is_warm_up(request.json):
            return self.run_out("I")
        if not self.script:
            return Reply({"error": "the test's script has run out"}, 418)
        reply = self.script.pop(0)
        return reply(request) if callable(reply) else reply


def _is_warm_up(chat):
    return chat["options"]["num_predict"] == 1
