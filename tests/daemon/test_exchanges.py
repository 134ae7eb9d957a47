"""Runs each config of configs/exchanges against a local server that sends messages in that exchange's format."""

import json
import pathlib
import re

from feed_harness import Feed
from harness import Case, Daemon, take

CONFIGS = pathlib.Path(__file__).parents[2] / "configs" / "exchanges"
TIME, MILLIS = "2025-03-03T09:00:00.250Z", 1740992400250


def levels(*pairs):
    return [{"price": price, "qty": qty} for price, qty in pairs]


class Exchanges(Case):
    def connect(self, name, path):
        """Starts the config with the local server in place of the exchange, and with keep-alives that come soon."""
        feed = Feed(self)
        text, urls = re.subn(r'wss://[^/"]+', feed.url, (CONFIGS / f"{name}.toml").read_text())
        self.assertEqual((urls, text.count("://")), (1, 1))
        self.write(f"{name}.sql", (CONFIGS / f"{name}.sql").read_text())
        text = text.replace('every = "20s"', 'every = "20ms"') + "[server]\nlisten = '127.0.0.1:0'\n"
        daemon = Daemon(self, self.write(f"{name}.toml", text), ())
        self.trades, self.books, self.unmatched = (
            daemon.subscribe(f"{name}/{each}") for each in ["Trades", "Books", "Unmatched"]
        )
        self.peer = feed.accept()
        self.assertEqual(self.peer.client.path, path)

    def request(self):
        return json.loads(self.peer.receive())

    def send(self, *messages):
        self.peer.send(*(each if isinstance(each, str) else json.dumps(each) for each in messages))

    def control(self, *messages):
        self.send(*messages)
        texts = [row["message"] for row in take(self.unmatched, len(messages))]
        self.assertEqual(texts, [each if isinstance(each, str) else json.dumps(each) for each in messages])

    def expect_sale(self, symbol):
        trade = {"time": TIME, "symbol": symbol, "trade_id": "71", "side": "sell", "price": 90000.5, "qty": 0.25}
        self.assertEqual(take(self.trades, 1), [trade])

    def expect_book(self, time, symbol, is_snapshot, bids, asks):
        book = {"time": time, "symbol": symbol, "is_snapshot": is_snapshot, "bids": levels(*bids), "asks": levels(*asks)}
        self.assertEqual(take(self.books, 1), [book])

    def test_binance(self):
        self.connect("binance", "/stream")
        streams = ["btcusdt@trade", "btcusdt@depth20@100ms"]
        self.assertEqual(self.request(), {"method": "SUBSCRIBE", "params": streams, "id": 1})
        self.control({"result": None, "id": 1})
        trade = {"e": "trade", "E": MILLIS + 1, "s": "BTCUSDT", "t": 71, "p": "90000.50", "q": "0.25", "T": MILLIS}
        book = {"lastUpdateId": 5, "bids": [["9.5", "1"], ["9", "2"]], "asks": [["10", "3"]]}
        self.send({"stream": streams[0], "data": {**trade, "m": True, "M": False}}, {"stream": streams[1], "data": book})
        self.expect_sale("BTCUSDT")
        self.expect_book(None, "BTCUSDT", True, [(9.5, 1), (9, 2)], [(10, 3)])

    def test_coinbase(self):
        self.connect("coinbase", "/")
        channels = ["matches", "level2_batch", "heartbeat"]
        self.assertEqual(self.request(), {"type": "subscribe", "product_ids": ["BTC-USD"], "channels": channels})
        common = {"product_id": "BTC-USD", "time": TIME}
        trade = {"trade_id": 71, "sequence": 9, "side": "buy", "size": "0.25", "price": "90000.5", **common}
        self.control(
            {"type": "subscriptions", "channels": [{"name": name, "product_ids": ["BTC-USD"]} for name in channels]},
            {"type": "last_match", **trade, "trade_id": 70},
            {"type": "heartbeat", "sequence": 8, "last_trade_id": 70, **common},
        )
        self.send(
            {"type": "snapshot", "product_id": "BTC-USD", "bids": [["9.5", "1"]], "asks": [["10", "3"]]},
            {"type": "l2update", "changes": [["sell", "10", "0"], ["buy", "9", "2"]], **common},
            {"type": "match", **trade},
        )
        self.expect_sale("BTC-USD")
        self.expect_book(None, "BTC-USD", True, [(9.5, 1)], [(10, 3)])
        self.expect_book(TIME, "BTC-USD", False, [], [(10, 0)])
        self.expect_book(TIME, "BTC-USD", False, [(9, 2)], [])

    def test_kraken(self):
        self.connect("kraken", "/v2")
        self.control({"channel": "status", "type": "update", "data": [{"api_version": "v2", "system": "online"}]})
        for channel in ["trade", "book"]:
            request = self.request()
            self.assertEqual((request["method"], request["params"]["channel"]), ("subscribe", channel))
            self.assertEqual(request["params"]["symbol"], ["BTC/USD"])
            self.control({"method": "subscribe", "result": {"channel": channel, "symbol": "BTC/USD"}, "success": True})
        self.control({"channel": "heartbeat"})
        common = {"symbol": "BTC/USD", "timestamp": TIME}
        trade = {"side": "sell", "price": 90000.5, "qty": 0.25, "ord_type": "market", "trade_id": 71, **common}
        self.send({"channel": "trade", "type": "update", "data": [trade]})
        self.expect_sale("BTC/USD")
        for kind, bids, asks in [("snapshot", [(9.5, 1)], [(10, 3)]), ("update", [], [(10, 0)])]:
            book = {"bids": levels(*bids), "asks": levels(*asks), "checksum": 4000000000, **common}
            self.send({"channel": "book", "type": kind, "data": [book]})
            self.expect_book(TIME, "BTC/USD", kind == "snapshot", bids, asks)

    def test_okx(self):
        self.connect("okx", "/ws/v5/public")
        trades, books = ({"channel": channel, "instId": "BTC-USDT"} for channel in ["trades", "books"])
        for arg in [trades, books]:
            self.assertEqual(self.request(), {"op": "subscribe", "args": [arg]})
            self.control({"event": "subscribe", "arg": arg, "connId": "c1"})
        self.assertEqual(self.peer.receive(), "ping")
        self.control("pong")
        trade = {"instId": "BTC-USDT", "tradeId": "71", "px": "90000.5", "sz": "0.25", "side": "sell", "ts": str(MILLIS)}
        self.send({"arg": trades, "data": [trade]})
        self.expect_sale("BTC-USDT")
        for action, previous, qty in [("snapshot", -1, 3), ("update", 5, 0)]:
            book = {"asks": [["10", str(qty), "0", "1"]], "bids": [], "ts": str(MILLIS), "prevSeqId": previous, "seqId": 5}
            self.send({"arg": books, "action": action, "data": [book]})
            self.expect_book(TIME, "BTC-USDT", action == "snapshot", [], [(10, qty)])

    def test_bybit(self):
        self.connect("bybit", "/v5/public/spot")
        topics = ["publicTrade.BTCUSDT", "orderbook.50.BTCUSDT"]
        self.assertEqual([self.request(), self.request()], [{"op": "subscribe", "args": topics}, {"op": "ping"}])
        self.control(
            {"success": True, "ret_msg": "subscribe", "conn_id": "c1", "op": "subscribe"},
            {"success": True, "ret_msg": "pong", "conn_id": "c1", "op": "ping"},
        )
        trade = {"T": MILLIS, "s": "BTCUSDT", "S": "Sell", "v": "0.25", "p": "90000.5", "i": "71", "BT": False}
        self.send({"topic": topics[0], "type": "snapshot", "ts": MILLIS + 1, "data": [trade]})
        self.expect_sale("BTCUSDT")
        for kind, update, is_snapshot in [("snapshot", 8, True), ("delta", 9, False), ("delta", 1, True)]:
            book = {"s": "BTCUSDT", "b": [["9.5", "1"]], "a": [], "u": update, "seq": 40}
            self.send({"topic": topics[1], "type": kind, "ts": MILLIS, "data": book})
            self.expect_book(TIME, "BTCUSDT", is_snapshot, [(9.5, 1)], [])
