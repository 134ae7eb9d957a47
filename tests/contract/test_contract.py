"""What every source, sink and store promises, through kills and with a peer that is down, slow or refusing.

One daemon runs them all, each in a project of its own, so that they share each wait for a link to count as stuck.
"""

import random
import threading
import time

import links
from harness import Case, take, wait_for
from peers import Network


class Contract(Case):
    def serve_links(self, kinds, password="right"):
        self.network = Network(self)
        self.links = [kind(self, password) for kind in kinds]
        self.daemon = self.serve(rest="".join(link.config() for link in self.links), storage="checkpoint_size = 4096")

    def status(self, link):
        """The status of the link under test, which is its project's only remote one."""
        return self.daemon.ask("GET", f"/v1/projects/{link.name}")[1]["connections"][0]

    def health(self):
        return self.daemon.open("GET", "/healthz").status

    def wait_for_all(self, condition):
        for link in self.links:
            try:
                wait_for(lambda link=link: condition(link))
            except AssertionError as error:
                error.add_note(f"{link.name}: {self.status(link)}, with {link.received()[-5:]}\n{self.daemon.log()[-3000:]}")
                raise

    def wait_until_running(self):
        self.wait_for_all(lambda link: self.status(link)["state"] == "running" and link.is_connected())

    def send(self, numbers, note=""):
        for link in self.links:
            link.send(numbers, note)

    def check_rows_up_to(self, last):
        """Sends the row `last`, and checks all that has arrived by then."""
        self.wait_until_running()
        self.send([last])
        self.wait_for_all(lambda link: last in link.received())
        for link in self.links:
            received = link.received()
            self.assertEqual(received, list(range(last + 1)) if link.is_exact else sorted(set(received)), link.name)

    def test_kills_at_any_point_repeat_no_row_and_lose_none_that_the_peer_can_keep(self):
        self.serve_links(links.ALL)
        self.check_rows_up_to(0)
        chance, is_done, sent = random.Random(20), threading.Event(), 1

        def feed():
            nonlocal sent
            while not is_done.wait(0.02) and sent < 1500:
                self.send(range(sent, sent + 5))
                sent += 5

        feeder = threading.Thread(target=feed)
        feeder.start()
        try:
            for _ in range(8):
                time.sleep(chance.uniform(0, 0.3))
                self.daemon.kill()
                self.daemon = self.daemon.again()
        finally:
            is_done.set()
            feeder.join()
        self.check_rows_up_to(sent)
        for link in self.links:
            if link.is_exact:
                self.assertEqual(self.status(link)["gaps"], 0, link.name)
            elif link.kind == "source":
                self.assertGreater(self.status(link)["gaps"], 0, link.name)

    def test_a_peer_that_is_down_is_retried_and_becomes_unhealthy(self):
        self.serve_links(links.REMOTE)
        self.check_rows_up_to(0)
        began = {link: self.status(link)["since"] for link in self.links}
        for link in self.links:
            link.proxy.go_down()
        self.send(range(1, 10))
        self.wait_for_all(lambda link: not self.status(link)["healthy"])
        self.assertEqual(self.health(), 503)
        for link in self.links:
            status = self.status(link)
            self.assertEqual(status["state"], "retrying", link.name)
            self.assertTrue(status["reason"], link.name)
            self.assertNotEqual(status["since"], began[link], link.name)
            self.assertEqual(self.daemon.metric(f'weir_peer_healthy{{project="{link.name}",stream="{status["stream"]}"'), 0)
            link.proxy.come_up()
        self.check_rows_up_to(10)
        self.assertEqual(self.health(), 200)
        for link in self.links:
            gaps = self.status(link)["gaps"]
            if link.received() != list(range(11)):
                self.assertGreater(gaps, 0, link.name)
            if link.is_exact:
                self.assertEqual(gaps, 0, link.name)

    def test_a_peer_that_takes_no_rows_becomes_unhealthy_and_then_gets_them_all(self):
        self.serve_links(links.REMOTE_SINKS)
        self.check_rows_up_to(0)
        for link in self.links:
            link.proxy.pause()
        for link in self.links:
            # A socket's buffers must be filled. The others are stuck as soon as one row is not acknowledged.
            link.send(range(1, 150), "" if link.is_exact else "x" * 100_000)
        self.wait_for_all(lambda link: not self.status(link)["healthy"])
        self.assertEqual(self.health(), 503)
        for link in self.links:
            link.proxy.resume()
            link.is_exact = True
        self.check_rows_up_to(150)
        self.assertEqual(self.health(), 200)

    def test_a_refusal_is_a_failure_in_the_words_of_the_peer(self):
        self.serve_links([kind for kind in links.REMOTE if kind.refusal and kind.kind != "store"], "wrong")
        self.wait_for_all(lambda link: self.status(link)["state"] == "failed")
        self.assertEqual(self.health(), 503)
        for link in self.links:
            self.assertIn(link.refusal, self.status(link)["reason"])

    def test_a_store_that_refuses_stops_the_start(self):
        self.network = Network(self)
        store = links.RedisStore(self, "wrong")
        self.assertIn(store.refusal, self.weir("serve", self.config(rest=store.config()), status=2))

    def test_a_project_reads_the_state_of_its_links_and_a_replay_sees_the_same(self):
        class Feed(links.TcpSource):
            sql = links.Link.sql + "CREATE OUTPUT STREAM States AS SELECT state, gaps FROM CONNECTIONS WHERE peer LIKE 'tcp%';"

        self.serve_links([Feed])
        self.check_rows_up_to(0)
        states = self.daemon.subscribe("Feed/States?after=0")
        seen = []

        def read_until(state):
            while (seen.extend(take(states, 1)) or seen[-1]) != state:
                pass

        read_until({"state": "running", "gaps": 0})
        self.links[0].proxy.go_down()
        read_until({"state": "retrying", "gaps": 1})
        self.links[0].proxy.come_up()
        read_until({"state": "running", "gaps": 1})
        self.daemon.kill()
        self.assertEqual(take(self.daemon.again().subscribe("Feed/States?after=0"), len(seen)), seen)
