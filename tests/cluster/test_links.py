"""A cluster's links to NATS: their limits, their health and their counters."""

import json

from harness import Daemon, take, wait_for
from members import SYMBOLS, ClusterCase, fills, health, links

WIDE = """
CREATE INPUT STREAM Fills (symbol string, size long);
CREATE OUTPUT STREAM Totals AS SELECT symbol, sum(size) AS total FROM Fills GROUP BY symbol;
CREATE OUTPUT STREAM Wide AS SELECT repeat(symbol, size) AS text FROM Fills WHERE size > 1000;
"""
ONCE = "partitions = 1"


class Links(ClusterCase):
    def test_input_outputs_and_checkpoints_fit_a_small_max_payload(self):
        self.start_nats(1, "max_payload: 16KB")
        a = self.member("a", WIDE, ONCE)
        totals, wide = a.subscribe("p/Totals"), a.subscribe("p/Wide")
        answer = a.post(
            "p/Fills", "symbol,size\n" + "".join(f"{n:040},1\n" for n in range(3000)) + f"{'x' * 20_000},1\nA,50000\n"
        )
        self.assertEqual((answer["accepted"], answer["rejected"]), (3001, 1))
        self.assertEqual(len({row["symbol"] for row in take(totals, 3001)}), 3001)
        self.assertTrue(take(wide, 1) == [{"text": "A" * 50_000}])
        for total, end in enumerate((Daemon.kill, Daemon.stop), 2):
            end(a)
            a = a.again()
            totals = a.subscribe("p/Totals")
            a.post("p/Fills", f"symbol,size\n{7:040},1\n")
            self.assertEqual(take(totals, 1)[0]["total"], total)

    def test_a_max_payload_that_is_too_small_is_refused(self):
        self.start_nats(1, "max_payload: 4KB")
        self.assertIn("raise the servers' max_payload", self.weir("serve", self.member_config("a"), status=2))

    def test_a_new_keep_journal_leaves_the_other_settings_of_a_stream(self):
        self.start_nats()
        client = self.live_client()
        self.member("a", project=ONCE).stop()
        own = {"max_bytes": 10**9, "discard": "new", "deny_delete": True}
        client.api("STREAM.UPDATE.weir~p~in", **{**client.api("STREAM.INFO.weir~p~in")["config"], **own})
        self.member("a", project=ONCE, cluster="checkpoint_interval = '100ms'\nkeep_journal = '1 minute'")
        config = client.api("STREAM.INFO.weir~p~in")["config"]
        self.assertEqual({key: config[key] for key in [*own, "max_age"]}, {**own, "max_age": 60 * 10**9})

    def test_counters_never_go_back_through_a_handover_and_a_death(self):
        self.start_nats()
        a = self.member("a", cluster="lease = '500ms'")
        seen = []

        def counts():
            seen.append((a.metric('weir_rows_total{project="p",stream="Totals"}'), a.metric("weir_rejects_total")))
            return seen[-1]

        def post_and_count(times):
            a.post("p/Fills", fills() + "".join(f"{symbol},many\n" for symbol in SYMBOLS))
            wait_for(lambda: counts() == (times * len(SYMBOLS),) * 2)

        post_and_count(1)
        b = self.member("b", cluster="lease = '500ms'")
        wait_for(lambda: counts() and b.log().count("is claimed") == 2)
        post_and_count(2)
        b.kill()
        post_and_count(3)
        for column in zip(*seen, strict=True):
            self.assertEqual(list(column), sorted(column))

    def test_idle_links_follow_their_server(self):
        self.start_nats()
        self.live_client().add_stream("fills", "fills")
        self.live_client().add_stream("totals", "totals.*")
        a = self.member(
            "a", project=ONCE, rest=self.nats_end("source", "p/Fills", "fills") + self.nats_end("sink", "p/Totals", "totals")
        )

        def await_states(state):
            wait_for(lambda: all({link["state"] for link in links(a, kind)} == {state} for kind in ("source", "sink")))
            wait_for(lambda: {link["state"] for link in links(a, "cluster") if not link["stream"]} == {state})

        await_states("running")
        self.assertEqual(health(a), 200)
        self.servers[0].stop()
        wait_for(lambda: health(a) == 503 and links(a, "source")[0]["state"] == "retrying")
        wait_for(lambda: {link["state"] for link in links(a, "cluster") if not link["stream"]} == {"retrying"})
        self.servers[0].start()
        await_states("running")
        self.assertEqual(health(a), 200)

    def test_a_source_goes_on_in_a_stream_that_is_made_anew(self):
        self.start_nats()
        client = self.live_client()
        client.add_stream("totals", "totals.*")
        client.add_stream("fills", "fills", retention="workqueue")
        a = self.member(
            "a", rest=self.nats_end("source", "p/Fills", "fills", "format = 'csv'") + self.nats_end("sink", "p/Totals", "totals")
        )
        total = 0
        for round_number, messages in enumerate((3, 1, 2)):
            for _ in range(messages):
                client.publish("fills", "symbol,size\nA,1\n")
            total += messages
            wait_for(lambda total=total: client.state("totals")["messages"] >= total and not client.state("fills")["messages"])
            self.assertEqual(links(a, "source")[0]["gaps"], min(round_number, 1))
            if round_number == 1:
                a.kill()
            client.api("STREAM.DELETE.fills")
            client.add_stream("fills", "fills", retention="workqueue")
            if round_number == 1:
                a = a.again()
        self.assertEqual([json.loads(message)["total"] for _, message in client.messages("totals")], list(range(1, total + 1)))

    def test_a_row_that_is_too_large_for_a_sink_goes_to_errors_once(self):
        self.start_nats()
        client = self.live_client()
        client.add_stream("totals", "totals.*", max_msg_size=400)
        a = self.member("a", project=ONCE, rest=self.nats_end("sink", "p/Totals", "totals"))
        errors = a.subscribe("p/ERRORS")
        a.post("p/Fills", f"symbol,size\nA,1\n{'B' * 500},1\n")
        self.assertIn("NATS takes at most 400", str(take(errors, 1)))
        a.kill()
        a = a.again()
        a.post("p/Fills", "symbol,size\nA,1\n")
        wait_for(lambda: a.metric('weir_rows_total{project="p",stream="Totals"}') == 3)
        self.assertEqual(a.metric("weir_errors_total"), 1)
        self.assertEqual([json.loads(message)["total"] for _, message in client.messages("totals")], [1, 2])
