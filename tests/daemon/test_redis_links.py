"""How a daemon reaches Redis, and what its health says when it cannot."""

import concurrent.futures
import signal
import socket
import ssl
import subprocess
import time

from harness import WEIR, wait_for
from redis_harness import SQL, Redis, RedisCase, fills, health, link, moves, positions


def store(url, keys=""):
    return f"[stores.shared]\nredis = '{url}'\n{keys}"


class Health(RedisCase):
    def test_an_idle_daemon_is_unhealthy_while_redis_is_down_or_hangs(self):
        dead, hung = Redis(self, name="dead"), Redis(self, name="hung")
        daemons = [self.serve(SQL, rest=redis.store) for redis in (dead, hung)]
        start = time.monotonic()
        dead.kill()
        hung.process.send_signal(signal.SIGSTOP)
        for daemon, reason in zip(daemons, ["cannot connect", "does not answer"], strict=True):
            wait_for(lambda daemon=daemon: health(daemon) == 503)
            self.assertGreater(time.monotonic() - start, 8)
            self.assertEqual(link(daemon)["state"], "retrying")
            self.assertIn(reason, link(daemon)["reason"])
        dead.start()
        hung.process.send_signal(signal.SIGCONT)
        for daemon in daemons:
            wait_for(lambda daemon=daemon: health(daemon) == 200)
            self.assertEqual((link(daemon)["state"], link(daemon)["gaps"]), ("running", 0))

    def test_a_full_redis_takes_a_delete_and_fails_other_writes_until_it_has_room(self):
        redis = Redis(self)
        writer = self.serve(SQL, rest=redis.store)
        writer.post("p/Fills", fills("A", "B"))
        redis.command("CONFIG", "SET", "maxmemory", "1")
        deleter = self.serve(SQL, rest=redis.store)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            post = pool.submit(writer.post, "p/Fills", fills("A"))
            wait_for(lambda: health(writer) == 503)
            deleter.post("p/Closes", "symbol\nB\n")
            self.assertEqual((positions(deleter), health(deleter)), ({"A": 1}, 200))
            self.assertEqual(link(writer)["state"], "failed")
            self.assertRegex(link(writer)["reason"], "^OOM command not allowed")
            redis.command("CONFIG", "SET", "maxmemory", "0")
            post.result()
        self.assertEqual((positions(writer), health(writer)), ({"A": 2}, 200))


class Access(RedisCase):
    def test_a_password_is_used_and_never_logged(self):
        _, port = self.reserve_port()
        redis = Redis(self, "--requirepass", "se@cret", "--bind", "127.0.0.1", "--port", str(port))
        url = store(f"redis://:se%40cret@127.0.0.1:{port}/2")
        for each in [url, redis.store + "password = 'se@cret'"]:
            daemon = self.serve(SQL, rest=each)
            daemon.post("p/Fills", fills("A"))
            self.assertEqual(positions(daemon), {"A": 1})
        self.assertIn("NOAUTH", self.refusal(redis.store))
        said = self.refusal(url.replace("se%40", "wrong"))
        self.assertIn("WRONGPASS", said)
        self.assertNotIn("cret", said)

    def test_a_user_with_no_channels_writes_and_hears_until_it_is_disabled(self):
        redis = Redis(self)
        redis.command("ACL", "SETUSER", "desk", "on", ">word", "~weir:*", "+@all", "-@dangerous", "+info", "resetchannels")
        redis.store = redis.store.replace("unix://", "unix://desk:word@")
        (writer, _), (reader, rows) = self.follow(redis), self.follow(redis)
        writer.post("p/Fills", fills(*"A" * 50))
        self.assertEqual(moves(rows, 50)[-1], ("A", 49, 50))
        self.assertNotIn("trying again", writer.log() + reader.log())
        self.assertEqual(redis.command("ACL", "LOG"), "")
        redis.command("ACL", "SETUSER", "desk", "off")
        redis.command("CLIENT", "KILL", "USER", "desk")
        wait_for(lambda: link(reader)["state"] == "failed")
        self.assertRegex(link(reader)["reason"], "^WRONGPASS")
        redis.command("ACL", "SETUSER", "desk", "on")
        wait_for(lambda: health(reader) == 200)

    def test_tls_checks_the_server_and_shows_a_client_certificate(self):
        for name in ["server", "client"]:
            self.certificate(name, "DNS:localhost")
        _, port = self.reserve_port()
        tls = "--tls-cert-file server.pem --tls-key-file server.key --tls-ca-cert-file client.pem"
        Redis(self, "--bind", "127.0.0.1", "--tls-port", str(port), *tls.split())
        url, own = f"rediss://localhost:{port}", "tls_cert = 'client.pem'\ntls_key = 'client.key'\n"
        query = store(url + "?tls_ca=server.pem&tls_cert=client.pem&tls_key=client.key")
        reader = self.serve(SQL, rest=query)
        rows = reader.subscribe("p/Moves")
        self.serve(SQL, rest=store(url, own + "tls_ca = 'server.pem'")).post("p/Fills", fills("A"))
        self.assertEqual(moves(rows, 1), [("A", None, 1)])
        self.assertIn("cannot open", self.refusal(store(url, "tls_ca = 'server.pem'")))
        self.assertIn("IP address mismatch", self.refusal(query.replace("localhost", "127.0.0.1")))
        self.assertIn("not trusted", self.refusal(store(url, own)))
        # OpenSSL takes the system's trust from this variable.
        system = {"SSL_CERT_FILE": str(self.folder / "server.pem")}
        config = self.config(SQL, rest=store(url, own + "tls_ca = 'client.pem'"))
        self.assertIn("not trusted", self.weir("serve", config, status=2, env=system))

    def test_tls_names_the_host_to_the_server(self):
        self.certificate("server", "DNS:localhost")
        names = []
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "server.pem", self.folder / "server.key")
        context.sni_callback = lambda _socket, name, _context: names.append(name)
        holder, port = self.reserve_port()
        holder.listen()
        config = self.config(SQL, rest=store(f"rediss://localhost:{port}", "tls_ca = 'server.pem'"))
        self.start([WEIR, "serve", config], stderr=subprocess.DEVNULL)
        with context.wrap_socket(holder.accept()[0], server_side=True) as connection:
            connection.shutdown(socket.SHUT_RDWR)
        self.assertEqual(names, ["localhost"])

    def test_check_refuses_bad_keys_and_a_password_in_the_clear(self):
        for url, keys, said in [
            ("redis://:word@redis.example", "", "in the clear"),
            ("redis://redis.example", "password = 'word'", "in the clear"),
            ("redis://localhost", "tls_ca = 'a.pem'", "tls_ca is for rediss://"),
            ("rediss://localhost", "tls_cert = 'a.pem'", "go together"),
            ("rediss://localhost", "tls_ca = 'absent.pem'", "absent.pem"),
            ("redis://localhost?acept_loss=true", "", "unknown key"),
            ("redis://localhost?prefix=a", "prefix = 'b'", "given twice"),
        ]:
            self.assertIn(said, self.weir("check", self.config(SQL, rest=store(url, keys)), status=2))
        for url in ["rediss://:word@redis.example", "redis://:word@redis.example?tls_elsewhere=true"]:
            self.weir("check", self.config(SQL, rest=store(url)))
