"""The session's one network. No tool hands it out, so it cannot change behind the states' back."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Solution:
    """A solved copy of a network, and the option it was solved with."""

    network: Any
    enforce_q_limits: bool


class Study:
    """The session's network, and its latest solution if it has not changed since."""

    def __init__(self) -> None:
        self.name = ""
        self.network: Any = None
        self.solution: Solution | None = None

    def edit(self) -> Any:
        """Forget the solution, and return the network to be changed."""
        self.solution = None
        return self.network

    def solved(self) -> Solution:
        if self.solution is None:
            raise RuntimeError("The network as it stands is not solved. Call run_power_flow first.")
        return self.solution


study = Study()
