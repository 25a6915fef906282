"""What one question may cost. Rounds of tool calls have their own limit, `max_steps`."""

from dataclasses import dataclass

from agentcli.base.config.schema import ProviderSettings

# For each effort: the requests, and the length and time of all replies, as so many longest ones.
_LIMITS = {"quick": (5, 2), "normal": (14, 4), "thorough": (32, 12)}


@dataclass
class Budget:
    """What is left. Each reply is limited to `tokens`, so none can outrun it."""

    requests: int
    tokens: int
    seconds: float

    @classmethod
    def for_effort(cls, effort: str, reply_tokens: int, provider: ProviderSettings) -> "Budget":
        requests, replies = _LIMITS[effort]
        return cls(requests, replies * reply_tokens, replies * provider.reply_timeout)

    @property
    def is_spent(self) -> bool:
        return min(self.requests, self.tokens, self.seconds) <= 0

    def spend(self, tokens: int, seconds: float) -> None:
        self.requests -= 1
        self.tokens -= tokens
        self.seconds -= seconds
