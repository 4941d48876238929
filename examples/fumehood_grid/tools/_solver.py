"""One AC power flow, and what it leaves without supply."""

import copy
import warnings
from typing import Any

from ._study import Solution


class PowerFlowError(RuntimeError):
    """Raised when the power flow finds no solution. Change the network, and run it again."""


def solve(network: Any, enforce_q_limits: bool) -> Solution:
    """Solve a copy, so that neither a failure nor an interrupt leaves a trace on `network`."""
    import pandapower

    network = copy.deepcopy(network)
    try:
        with warnings.catch_warnings():
            # A diverging iteration warns of overflows and singular matrices before it gives up.
            warnings.simplefilter("ignore")
            pandapower.runpp(
                network, enforce_q_lims=enforce_q_limits, max_iteration=30, numba=False
            )
    except pandapower.LoadflowNotConverged:
        raise PowerFlowError(
            "The power flow did not converge in 30 iterations, so there are no results. The "
            "network may be loaded past its voltage stability limit. Undo the last change with "
            "set_load or switch_line, or make it in smaller steps, then call run_power_flow again."
        ) from None
    return Solution(network, enforce_q_limits)


def unsupplied_buses(network: Any) -> list[int]:
    """The buses in service that have no path to a slack."""
    from pandapower import topology

    return sorted(int(bus) for bus in topology.unsupplied_buses(network))


def active_power(network: Any, kind: str, buses: Any) -> float:
    """The scheduled MW of the loads or generators in service at `buses`."""
    rows = network[kind][network[kind].in_service & network[kind].bus.isin(buses)]
    return float((rows.p_mw * rows.scaling).sum())


def islanding(network: Any, buses: list[int]) -> dict[str, Any]:
    return {
        "unsupplied_buses": buses,
        "lost_load_mw": active_power(network, "load", buses),
        "lost_generation_mw": sum(active_power(network, kind, buses) for kind in ("gen", "sgen")),
    }
