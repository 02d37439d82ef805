"""The fields that stand for a record in a table. One that is not named here shows all its plain fields."""

_BY_CLASS: dict[str, tuple[str, ...]] = {
    "Location": ("address", "instruction"),
    "Spread": ("median", "p95", "max"),
    "LoopFigures": ("head", "share", "iterations_per_wave", "iteration_cycles", "matrix_busy_share"),
    "DispatchEntry": ("dispatch", "span_cycles", "launched_waves", "waves", "kernel"),
    "CheckFinding": ("severity", "message", "remedy"),
    "DispatchVerdict": ("dispatch", "verdict", "waves", "placed_share", "kernel", "findings"),
    "FileVerdict": ("trace", "verdict", "waves", "placed_share", "findings"),
    "ScannedDispatch": ("dispatch", "engine", "byte_offset", "threads", "vgprs", "lds_bytes", "kernel"),
    "Hotspot": (
        "share",
        "exposed_cycles",
        "total_cycles",
        "executions",
        "address",
        "instruction",
        "opcode",
        "source",
    ),
    "ListingRow": ("kind", "address", "executions", "total_cycles", "instruction", "name", "source"),
    "InstructionStats": ("address", "hits", "latency_cycles", "stall_cycles", "idle_cycles", "instruction"),
    "DisassemblyRow": ("address", "instruction", "labels", "source"),
    "Advice": ("rule", "gain_bound_share", "message", "remedy"),
    "Wait": ("share", "total_cycles", "address", "instruction", "waited_for"),
    "Barrier": ("share", "total_cycles", "address", "instruction", "skew_cycles"),
    "ScheduledInstruction": ("start_cycles", "stall_cycles", "unit", "at"),
    "Side": ("dispatch", "waves", "kernel"),
}


def chosen_columns(record: object) -> tuple[str, ...]:
    """Those of its class, or else of the nearest base class that has any."""
    names = (kind.__name__ for kind in type(record).__mro__)
    return next((_BY_CLASS[name] for name in names if name in _BY_CLASS), ())
