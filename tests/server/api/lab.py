"""The tools of the pack that these tests serve."""


def weigh(grams: float) -> dict:
    """Weigh a sample."""
    return {"grams": grams}


def dissolve(litres: float = 1) -> float:
    """Dissolve the sample."""
    return 1 / litres
