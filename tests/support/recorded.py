"""A real model's replies: recorded on their way from Ollama, and played back in the same order."""

import json

import httpx

from tests.support.ollama import FakeOllama, delta, done, is_warm_up, lines
from tests.support.server import Reply, Server

MODEL = "smollm3:3b"


class Recorder(Server):
    def __init__(self, upstream):
        super().__init__()
        self.upstream, self.replies = upstream, []

    def respond(self, request):
        if not _wants_reply(request):
            answer = httpx.request(**self._passed_on(request))
            return Reply(answer.content, answer.status_code)
        self.replies.append(reply := {"content": "", "reason": "stop"})
        return Reply(self._streamed(request, reply))

    def _streamed(self, request, reply):
        with httpx.stream(**self._passed_on(request)) as answer:
            for line in answer.iter_lines():
                event = json.loads(line)
                message = event.get("message", {"content": event.get("response", "")})
                reply["content"] += message["content"]
                reply["reason"] = event.get("done_reason", "stop")
                if calls := message.get("tool_calls"):
                    reply.setdefault("tool_calls", []).extend(calls)
                yield f"{line}\n".encode()

    def _passed_on(self, request):
        url = self.upstream + request.path
        return {"method": request.method, "url": url, "content": request.body, "timeout": None}


class Player(FakeOllama):
    def __init__(self, replies):
        super().__init__()
        self.replies, self.models = replies, {}
        self.add_model(MODEL)
        self.loaded[MODEL] = 8192

    def _chat(self, request):
        if not (_wants_reply(request) and self.replies):
            return super()._chat(request)
        reply = self.replies.pop(0)
        reason = reply.pop("reason")
        return lines(delta(**reply), done(reason))


def _wants_reply(request):
    if request.path not in ("/api/chat", "/api/generate"):
        return False
    body = request.json
    has_prompt = body.get("messages") or body.get("prompt")
    return has_prompt and not (body.get("_debug_render_only") or is_warm_up(body))
