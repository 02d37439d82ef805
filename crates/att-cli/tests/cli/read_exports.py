"""Reads the exports in the current folder with other people's readers, and holds them against stats.json."""

import json
from collections import Counter, defaultdict

import duckdb
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

FIELDS = ["hits", "latency_cycles", "stall_cycles", "idle_cycles"]
Totals = dict[tuple[int, int], list[int]]


def query(sql: str) -> Totals:
    return {(row[0], row[1]): list(row[2:]) for row in duckdb.sql(sql + " GROUP BY ALL").fetchall()}


def check_tables(placed: Totals, waves: int) -> None:
    sums = "code_object, address, count(*), sum(duration_cycles), sum(stall_cycles)"
    table = "FROM 'out.parq/instructions.parquet' WHERE address NOT NULL"
    assert query(f"SELECT {sums}, sum(idle_cycles) {table}") == placed
    of_code = ", ".join(f"sum({field})" for field in FIELDS)
    assert query(f"SELECT code_object, address, {of_code} FROM 'out.parq/code.parquet'") == placed
    assert duckdb.sql("SELECT count(*) FROM 'out.parq/waves.parquet' WHERE instructions > 0").fetchall() == [
        (waves,)
    ]
    assert duckdb.sql("SELECT count_if(is_start) FROM 'out.parq/occupancy.parquet'").fetchall()[0][0] >= waves
    lines = "FROM read_ndjson('out.json', sample_size = -1) WHERE type = 'instruction' AND address NOT NULL"
    assert query(f"SELECT {sums} {lines}") == {pc: totals[:3] for pc, totals in placed.items()}


def check_timeline(placed: Totals, hits: int) -> None:
    with open("out.perf", "rb") as file:
        trace = Trace.FromString(file.read())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size
    tracks, names, events = {}, {}, defaultdict(list)
    for packet in trace.packet:
        names.update((name.iid, name.name) for name in packet.interned_data.event_names)
        if packet.HasField("track_descriptor"):
            assert packet.track_descriptor.parent_uuid in [0, *tracks]
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        if packet.HasField("track_event"):
            event = packet.track_event
            assert tracks[event.track_uuid].HasField("counter") == (event.type == TrackEvent.TYPE_COUNTER)
            events[event.track_uuid].append(
                (packet.timestamp, event.type, event.name_iid and names[event.name_iid])
            )
    instructions: Counter[str] = Counter()
    for uuid, own in events.items():
        edges = [TrackEvent.TYPE_SLICE_BEGIN, TrackEvent.TYPE_SLICE_END]
        kinds = [kind for _, kind, _ in sorted(own, key=lambda event: event[0]) if kind in edges]
        assert kinds == edges * (len(kinds) // 2), f"slices of {tracks[uuid].name} overlap"
        instructions.update(name for _, _, name in own if name and tracks[uuid].name == "instruction")
    assert instructions.total() == hits
    for (_, address), totals in placed.items():
        assert (
            sum(count for name, count in instructions.items() if name.endswith(f"({address:x})")) == totals[0]
        )


def main() -> None:
    with open("stats.json") as file:
        dispatches = json.load(file)["dispatches"]
    rows = [row for dispatch in dispatches for row in dispatch["instructions"] + dispatch["unplaced"]]
    placed = {
        (row["code_object"], row["address"]): [row[field] for field in FIELDS]
        for row in rows
        if "address" in row
    }
    check_tables(placed, sum(dispatch["waves"] for dispatch in dispatches))
    check_timeline(placed, sum(row["hits"] for row in rows))
    with open("out.fold") as file:
        assert sum(int(line.rsplit(" ", 1)[1]) for line in file) == sum(row["latency_cycles"] for row in rows)


main()
