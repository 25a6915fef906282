"""Answers an editor's requests. The protocol has a thread of its own, so it can always cancel."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TypeVar, cast

import acp
from acp import schema

from agentcli.base.errors import AgentError, UsageError
from agentcli.base.http import Http
from agentcli.base.text import redact
from agentcli.base.threads import Task
from agentcli.base.version import __version__
from agentcli.frontends.acp.host import EditorHost
from agentcli.frontends.acp.main_thread import MainThread
from agentcli.frontends.acp.mcp import with_servers
from agentcli.frontends.acp.session import EditorSession
from agentcli.frontends.cli.failures import as_usage_errors
from agentcli.frontends.cli.options import ChatOptions
from agentcli.frontends.conversation import chat_config

T = TypeVar("T")
_INVALID_PARAMS, _INTERNAL_ERROR = -32602, -32603


def serve(options: ChatOptions) -> None:
    """Serve on standard input and output, until the editor closes them."""
    main = MainThread()
    with ExitStack() as stack:
        server = _Server(options, main, stack.enter_context(closing(Http())), stack)

        def talk() -> None:
            try:
                asyncio.run(acp.run_agent(cast(acp.Agent, server)))
            finally:
                server.stop_all()
                main.close()

        Task(talk)
        main.serve()


class _Server:
    def __init__(
        self, options: ChatOptions, main: MainThread, http: Http, stack: ExitStack
    ) -> None:
        self._options, self._main, self._http, self._stack = options, main, http, stack
        self._sessions: dict[str, EditorSession] = {}
        self._jobs: dict[Future[Any], str] = {}  # each with its session

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        prompts = schema.PromptCapabilities(image=True, embedded_context=True)
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=schema.AgentCapabilities(
                load_session=True, prompt_capabilities=prompts
            ),
            agent_info=schema.Implementation(name="agentcli", version=__version__),
        )

    async def new_session(self, cwd: str, **rest: Any) -> schema.NewSessionResponse:
        session = await self._open(cwd, None, rest.get("mcp_servers") or [])
        return schema.NewSessionResponse(session_id=session.chat.session.id, modes=session.modes)

    async def load_session(
        self, cwd: str, session_id: str, **rest: Any
    ) -> schema.LoadSessionResponse:
        session = await self._open(cwd, session_id, rest.get("mcp_servers") or [])
        await self._do(session.replay)
        return schema.LoadSessionResponse(modes=session.modes)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._do(lambda: self._session(session_id).switch_to(mode_id))

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        response = await self._do(lambda: self._session(session_id).ask(prompt), session_id)
        return response or schema.PromptResponse(stop_reason="cancelled")

    async def cancel(self, session_id: str, **_: Any) -> None:
        for job in (job for job, owner in self._jobs.copy().items() if owner == session_id):
            self._main.stop(job)

    def stop_all(self) -> None:
        for job in list(self._jobs):
            self._main.stop(job)

    async def _open(self, cwd: str, saved: str | None, servers: list[object]) -> EditorSession:
        options, folder = self._options._replace(session_id=saved, resume=False), Path(cwd)
        host = EditorHost(self._client, asyncio.get_running_loop(), options.project.offline)

        def open_session() -> EditorSession:
            if not (folder.is_absolute() and folder.is_dir()):
                raise UsageError(f"There is no folder {cwd}.", "Give its whole path.")
            config = chat_config(folder, options, options.models.provider, options.models.model)
            session = EditorSession(
                folder, options, with_servers(config, servers), host, self._http
            )
            return self._stack.enter_context(closing(session))

        if not (session := await self._do(open_session)):
            raise acp.RequestError(_INTERNAL_ERROR, "It was stopped.")
        host.session_id = saved or session.chat.session.id
        self._sessions[host.session_id] = session
        return session

    def _session(self, session_id: str) -> EditorSession:
        if session_id not in self._sessions:
            raise UsageError(f"There is no session {session_id}.", "Start or load one first.")
        return self._sessions[session_id]

    async def _do(self, work: Callable[[], T], session_id: str = "") -> T | None:
        """Return `None` if the work was cancelled."""
        job = self._main.submit(as_usage_errors()(work))
        self._jobs[job] = session_id
        job.add_done_callback(self._jobs.pop)
        try:
            return await asyncio.shield(asyncio.wrap_future(job))
        except AgentError as error:
            code = _INVALID_PARAMS if isinstance(error, UsageError) else _INTERNAL_ERROR
            raise acp.RequestError(code, redact(str(error))) from None
