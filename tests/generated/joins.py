"""As-of joins and interval joins. The two sides are called a and b."""

import functools
import itertools
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from expressions import column, leaf
from inputs import TIMER, Row
from relation import Relation, select_list
from summaries import random_expiry
from values import duration


class Pairing:
    """The parts that both kinds of join share: the keys, the columns from each side, and whether it is a LEFT join."""

    def __init__(self, draft, left, right, must_be_left=False):
        self.is_left = draft.chance(0.5) or must_be_left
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


class Condition(NamedTuple):
    """A further condition of an as-of join. Its model takes the values of both rows."""

    weir: str
    duckdb: str
    model: Callable


def random_condition(draft, left, right, aliases):
    """Compares two values, each from the side that its alias names."""
    kind = draft.choice(["int", "long", "string", "bool"])
    x, y = (leaf(draft, (left if alias == "a" else right).columns, kind, f"{alias}.") for alias in aliases)
    sign, holds = draft.choice([("<>", operator.ne), ("<", operator.lt), (">=", operator.ge)])
    duckdb = f"{x.duckdb} {sign} {y.duckdb}"

    def model(a, b):
        values = [side.model(a if alias == "a" else b) for side, alias in zip((x, y), aliases, strict=True)]
        return None not in values and holds(*values)

    # DuckDB would take a plain inequality of the two sides for a second one of the times.
    return Condition(f"{x.weir} {sign} {y.weir}", f"coalesce({duckdb}, false)" if aliases == "ab" else duckdb, model)


class Horizon:
    """One of a chain of as-of joins, with an offset and further conditions. Its right side is called b in here."""

    def __init__(self, draft, left, right, alias):
        self.alias, self.right = alias, right
        # A window by rows closes at the last horizon, which its model cannot know if the join has dropped that row. Only a
        # join of the two inputs can feed a window, and DuckDB is not asked about those by rows.
        may_feed_window = not draft.for_duckdb and {left.weir, right.weir} <= draft.inputs.streams.keys()
        self.pairing = Pairing(draft, left, right, must_be_left=may_feed_window)
        self.sign = draft.choice([">", ">="])
        self.offset = draft.choice([-1, 0, 1, 1, 1]) * draft.length()
        sides = [aliases for aliases in ("aa", "bb", "ab") if draft.chance(0.3)]
        self.conditions = [random_condition(draft, left, right, aliases) for aliases in sides]
        self.within = draft.length() if "ab" in sides or draft.chance(0.3) else None
        self.names = self.pairing.sides[1]
        draft.features.update(f"ASOF {self.pairing.word} with a condition on {aliases}" for aliases in sides)
        draft.features.add(f"ASOF {self.pairing.word} {self.sign} at an offset {'back' if self.offset < 0 else 'ahead'}")

    def inequality(self, draft):
        length = duration(abs(self.offset))
        if draft.chance(0.2):
            name = draft.stream_name()
            draft.statements.append(f"CREATE PARAMETER {name} interval = {length}")
            length = f"${name}"
        plus, minus = "+-" if self.offset >= 0 else "-+"
        forms = [(f"a.time {plus} {length}", "b.time"), ("a.time", f"b.time {minus} {length}")]
        a, b = draft.choice([*forms, (f"{plus.strip('+')}{length} + a.time", "b.time")])
        return f"{a} {self.sign} {b}" if draft.chance(0.7) else f"{b} {self.sign.replace('>', '<')} {a}"

    def weir(self, draft):
        parts = [self.pairing.weir_keys, self.inequality(draft), *(condition.weir for condition in self.conditions)]
        draft.shuffle(parts)
        text = f" ASOF {self.pairing.word} {self.right.weir} {self.alias} ON "
        text += re.sub(r"\bb\.(?=[a-z])", f"{self.alias}.", " AND ".join(parts))
        return text + (f" WITHIN {duration(self.within)}" if self.within else "")

    def duckdb(self, left):
        """Adds the join's columns to those of `left`. DuckDB picks any of tied rows, so each gets a unique _place."""
        place = f"(_time::hugeint + ({self.offset})) * 1000000 + {-1 if self.sign == '>' else 999999}"
        fresh = f"a._time + ({self.offset}) - b._time <= {self.within}" if self.within else "true"
        items = ", ".join(f"CASE WHEN {fresh} THEN b.{old} END AS {new}" for new, old in self.names.items())
        parts = [self.pairing.duckdb_keys, "a._place >= b._place", *(condition.duckdb for condition in self.conditions)]
        return f"""(SELECT a.* EXCLUDE (_place), {items} FROM (SELECT *, {place} AS _place FROM {left}) a ASOF {self.pairing.word}
            (SELECT *, _time::hugeint * 1000000 + _seq AS _place FROM {self.right.duckdb}) b
            ON {" AND ".join(parts)} WHERE {"true" if self.pairing.is_left else fresh})"""

    def match(self, a, candidates):
        time = a.time + self.offset
        usable = [
            b
            for b in candidates
            if (b.time < time or (b.time == time and self.sign == ">="))
            and (not self.within or time - b.time <= self.within)
            and self.pairing.matches(a, b)
            and all(condition.model(a.values, b.values) for condition in self.conditions)
        ]
        return usable[-1] if usable else None


def at_horizons(draft, left, right):
    """As-of joins in one FROM. A result comes when the clock passes the furthest horizon, even after the end of input."""
    horizons = [Horizon(draft, left, right, f"b{i}") for i in range(draft.choice([1, 1, 2, 3]))]
    own = horizons[0].pairing.sides[0]
    columns = {new: left.columns[old] for new, old in own.items()}
    items = {new: f"a.{old}" for new, old in own.items()}
    for horizon in horizons:
        columns |= {new: right.columns[old] for new, old in horizon.names.items()}
        items |= {new: f"{horizon.alias}.{old}" for new, old in horizon.names.items()}
    wait = max(0, *(horizon.offset for horizon in horizons))
    has_timer = wait > 0 or any(horizon.sign == ">=" for horizon in horizons)

    def model():
        rows, candidates = [], right.model()
        for a in left.model():
            values = {new: a.values[old] for new, old in own.items()}
            matches = [(horizon, horizon.match(a, candidates)) for horizon in horizons]
            for horizon, b in matches:
                values |= {new: b.values[old] if b else None for new, old in horizon.names.items()}
            if all(b or horizon.pairing.is_left for horizon, b in matches):
                rows.append(Row(a.time + wait, TIMER if has_timer else a.step, values))
        return rows

    weir = f"SELECT {select_list(items)} FROM {left.weir} a" + "".join(horizon.weir(draft) for horizon in horizons)
    joined = functools.reduce(lambda rows, horizon: horizon.duckdb(rows), horizons, left.duckdb)
    names = select_list({new: own.get(new, new) for new in columns})
    duckdb = f"SELECT {names}, a._time + {wait} AS _time, {TIMER if has_timer else '_step'} AS _step, _seq FROM {joined} a"
    return Relation(columns, weir, duckdb, model)


def as_of(draft, left, right):
    if left.timed and right.timed and draft.chance(0.5):
        return at_horizons(draft, left, right)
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
