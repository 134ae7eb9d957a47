"""The daemon's resident memory after a burst of keys."""

import pathlib
import re

from harness import Case, sink, wait_for

SUMS = """
CREATE INPUT STREAM Orders (time timestamp, id string, size long) TIME time;
CREATE OUTPUT STREAM Sums AS SELECT id, sum(size) AS total FROM Orders GROUP BY id EXPIRE AFTER 10 SECONDS;
CREATE OUTPUT STREAM Bars AS SELECT id, sum(size) AS total FROM Orders GROUP BY id, TUMBLE(10 SECONDS);
"""
KEYS = 600_000


def orders(second, keys):
    return "time,id,size\n" + "".join(f"2025-01-01T00:00:{second:02}Z,order-{key:040},1\n" for key in keys)


class Bursts(Case):
    def test_resident_memory_falls_back_although_some_keys_of_the_burst_live_on(self):
        daemon = self.serve(SUMS, rest=sink("p/Bars", "bars.csv"), storage="")
        process = pathlib.Path(f"/proc/{daemon.process.pid}")
        if re.search("lib[at]san", (process / "maps").read_text()):
            self.skipTest("a sanitizer keeps freed memory")

        def resident():
            return int(re.search(r"VmRSS:\s*(\d+)", (process / "status").read_text())[1]) * 1024

        survivors = range(0, KEYS, 100)
        daemon.post("p/Orders", orders(0, survivors[:100]))
        before = resident()
        daemon.post("p/Orders", orders(1, range(KEYS)))
        growth = resident() - before
        self.assertGreater(growth, KEYS * 80)
        for second in range(5, 40, 5):
            daemon.post("p/Orders", orders(second, survivors))
        wait_for(lambda: daemon.metric("weir_state_bytes") < growth / 10)
        wait_for(lambda: resident() - before < growth / 2)
