"""One figure of ours, beside another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    work: str
    beside: str
    ours: float
    theirs: float
    unit: str
    target: float | None  # for the ratio
    is_more_better: bool = False

    @property
    def ratio(self):
        return self.ours / self.theirs

    @property
    def is_missed(self):
        if self.target is None:
            return False
        return self.ratio < self.target if self.is_more_better else self.ratio > self.target

    def __str__(self):
        target = f" (target {self.target:g})" if self.target else ""
        return (
            f"{self.work}: {self.ours:.3g} {self.unit} against {self.theirs:.3g} for {self.beside}"
            f" = {self.ratio:.3f}{target}{' MISSED' if self.is_missed else ''}"
        )
