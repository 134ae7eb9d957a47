"""As-of joins and interval joins. The two sides are called a and b."""

import itertools

from expressions import column, leaf
from inputs import TIMER, Row
from relation import Relation, select_list
from summaries import random_expiry
from values import duration


class Pairing:
    """The parts that both kinds of join share: the keys, the columns from each side, and whether it is a LEFT join."""

    def __init__(self, draft, left, right):
        self.is_left = draft.chance(0.5)
        self.word = "LEFT JOIN" if self.is_left else "JOIN"
        shared = [name for name in ("k", "g") if name in left.columns and name in right.columns]
        if shared and draft.chance(0.8):
            names = draft.sample(shared, draft.randint(1, len(shared)))
            self.keys = [(column(left.columns, name, "a."), column(right.columns, name, "b.")) for name in names]
        else:
            kinds = draft.choice([("long", "int"), ("double", "double"), ("bool", "bool"), ("string", "string")])
            self.keys = [(leaf(draft, left.columns, kinds[0], "a."), leaf(draft, right.columns, kinds[1], "b."))]
        self.sides = [
            {draft.column_name(): name for name in draft.sample(list(side.columns), min(4, len(side.columns)))}
            for side in (left, right)
        ]
        self.sides[0] |= {name: name for name in shared}
        self.columns, texts = {}, {}
        for alias, side, names in zip("ab", (left, right), self.sides, strict=True):
            self.columns |= {new: side.columns[old] for new, old in names.items()}
            texts |= {new: f"{alias}.{old}" for new, old in names.items()}
        self.items = select_list(texts)
        self.weir_keys = " AND ".join(f"{a.weir} = {b.weir}" for a, b in self.keys)
        self.duckdb_keys = " AND ".join(
            f"{a.duckdb} = " + (f"nullif({b.duckdb}, 'NaN'::double)" if b.kind == "double" else b.duckdb) for a, b in self.keys
        )

    def matches(self, a, b):
        pairs = [(left.model(a.values), right.model(b.values)) for left, right in self.keys]
        return all(x is not None and x == y for x, y in pairs)

    def row(self, when, a, b):
        values = {new: a.values[old] for new, old in self.sides[0].items()}
        return Row(*when, values | {new: b.values[old] if b else None for new, old in self.sides[1].items()})


def unexpired(rows, uses, now, idle):
    """Returns a key's rows since it last expired, which it does after a gap longer than `idle`."""
    times = sorted([*(row.time for row in rows), *uses, now])
    revivals = [later for earlier, later in itertools.pairwise(times) if later - earlier > idle]
    return [row for row in rows if not revivals or row.time >= revivals[-1]]


def as_of(draft, left, right):
    pairing = Pairing(draft, left, right)
    sign = draft.choice(["", ">", ">="]) if left.timed and right.timed else ""
    within = draft.choice([None, draft.length()])
    idle, expiry = random_expiry(draft, left, right)
    draft.features.add(f"ASOF {pairing.word} {sign}{' WITHIN' if within else ''}")

    def model():
        rows, candidates = [], right.model()
        uses = []  # The time and the right row of each match so far. A match keeps its key from expiring.
        for a in left.model():
            when = (a.time, TIMER) if sign == ">=" else a.when
            known = [b for b in candidates if b.when <= when and pairing.matches(a, b)]
            if idle:
                known = unexpired(known, [time for time, b in uses if pairing.matches(a, b)], a.time, idle)
            usable = [b for b in known if (sign != ">" or b.time < a.time) and (not within or a.time - b.time <= within)]
            if usable:
                uses.append((a.time, usable[-1]))
            if usable or pairing.is_left:
                rows.append(pairing.row(when, a, usable[-1] if usable else None))
        return rows

    weir = f"SELECT {pairing.items} FROM {left.weir} a ASOF {pairing.word} {right.weir} b ON {pairing.weir_keys}"
    weir += (f" AND a.time {sign} b.time" if sign else "") + (f" WITHIN {duration(within)}" if within else "") + expiry

    # DuckDB picks any of tied rows, so each row gets a unique _place. A left row sorts after the right rows that it may see.
    step = {"": "_step", ">": "-1", ">=": TIMER}[sign]
    place = "(_time::hugeint * 10000000 + {}) * 1000000 + {}"
    sides = f"(SELECT *, {place.format(step, 999999)} AS _place FROM {left.duckdb}) a ASOF {pairing.word}"
    sides += f" (SELECT *, {place.format('_step', '_seq')} AS _place FROM {right.duckdb}) b"
    fresh = f"a._time - b._time <= {within}" if within else "true"
    items = [f"a.{old} AS {new}" for new, old in pairing.sides[0].items()]
    items += [f"CASE WHEN {fresh} THEN b.{old} END AS {new}" for new, old in pairing.sides[1].items()]
    duckdb = f"SELECT {', '.join(items)}, a._time, {TIMER if sign == '>=' else 'a._step'} AS _step, a._seq FROM {sides}"
    duckdb += f" ON {pairing.duckdb_keys} AND a._place >= b._place" + ("" if pairing.is_left else f" WHERE {fresh}")
    return Relation(pairing.columns, weir, duckdb, model, bool(expiry))


def interval_join(draft, left, right):
    pairing = Pairing(draft, left, right)
    within = draft.inputs.unit * draft.choice([0, 1, 2, 3, 5])
    draft.features.add(f"{pairing.word} WITHIN")

    def model():
        found, candidates = [], right.model()
        for i, a in enumerate(left.model()):
            partners = [(j, b) for j, b in enumerate(candidates) if abs(a.time - b.time) <= within and pairing.matches(a, b)]
            # At one moment the right rows are taken first, then the left rows, and then the time-outs.
            found += [((b.when, 0, j, i) if b.when > a.when else (a.when, 1, i, j), a, b) for j, b in partners]
            if pairing.is_left and not partners and a.time + within <= draft.inputs.last:
                found.append((((a.time + within, TIMER), 2, i, 0), a, None))
        return [pairing.row(place[0], a, b) for place, a, b in sorted(found, key=lambda entry: entry[0])]

    weir = f"SELECT {pairing.items} FROM {left.weir} a {pairing.word} {right.weir} b ON {pairing.weir_keys}"
    weir += f" WITHIN {duration(within)}"
    place = f"""CASE WHEN b._seq IS NULL THEN [a._time + {within}, {TIMER}, 2, a._seq, 0]
        WHEN [b._time, b._step] > [a._time, a._step] THEN [b._time, b._step, 0, b._seq, a._seq]
        ELSE [a._time, a._step, 1, a._seq, b._seq] END"""
    duckdb = f"""SELECT {pairing.items}, {place} AS _place FROM {left.duckdb} a {pairing.word} {right.duckdb} b
        ON {pairing.duckdb_keys} AND abs(a._time - b._time) <= {within}
        WHERE b._seq IS NOT NULL OR a._time + {within} <= {draft.inputs.last}"""
    duckdb = f"SELECT *, _place[1] AS _time, _place[2] AS _step, row_number() OVER (ORDER BY _place) AS _seq FROM ({duckdb})"
    return Relation(pairing.columns, weir, duckdb, model)
