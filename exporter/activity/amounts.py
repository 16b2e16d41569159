"""How counts, time at work and cost are written, wherever they are shown."""

ESTIMATE = "Cost is an estimate at list prices, not a subscription's bill."


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: int) -> str:
    hours, minutes = divmod(max(round(seconds / 60), 1), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def money(dollars: float, is_partial: bool = False) -> str:
    """`is_partial` says that tokens or prices are known to be missing from the sum."""
    if is_partial:
        return f"at least ${dollars:,.2f}"
    return "under $0.01" if 0 < dollars < 0.005 else f"${dollars:,.2f}"
