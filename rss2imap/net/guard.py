"""Sockets that end at a deadline whatever the peer does, and that check an address before connecting to it."""

import ipaddress
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rss2imap.net.deadline import Deadline

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
Connect = Callable[[str, int], socket.socket]


class PrivateAddress(Exception):
    pass


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if ip.is_site_local or (ip.is_reserved and not inner):
            return False
        ip = inner or ip
    return ip.is_global and not ip.is_multicast


class DeadlineConnection(Deadline):
    """One request's way to the network: its deadline, and the addresses that it may reach."""

    def __init__(self, deadline: float, public_only: bool) -> None:
        super().__init__(deadline)
        self.public_only = public_only
        self.reached_private = False

    def addresses_of(self, host: str, port: int) -> list[Any]:
        try:
            return socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        except socket.gaierror:
            return self._look_up(host, port)

    def resolve(self, host: str, port: int) -> list[Any]:
        """Returns those of the host's addresses that this request may reach."""
        allowed = [each for each in self.addresses_of(host, port) if not self.public_only or is_public(each[4][0])]
        if not allowed:
            raise PrivateAddress(host)
        return allowed

    def check_for_proxy(self, host: str) -> None:
        """Guards a host that a proxy will look up, as far as our own look-up can."""
        # An onion name has no address, and asking a resolver about it would give it away.
        if self.public_only and not host.rstrip(".").endswith(".onion"):
            with suppress(socket.gaierror):  # Only the proxy may know the name.
                self.resolve(host, 0)

    def _look_up(self, host: str, port: int) -> list[Any]:
        """The resolver has no timeout, so it runs in a thread that can be left behind."""
        answers: list[Any] = []

        def ask() -> None:
            try:
                answers.append(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            except OSError as error:
                answers.append(error)

        thread = threading.Thread(target=ask, daemon=True)
        thread.start()
        thread.join(self.time_left())
        if not answers:
            raise TimeoutError
        if isinstance(answers[0], OSError):
            raise answers[0]
        return list(answers[0])

    def connect(self, host: str, port: int) -> socket.socket:
        """Connects to the very address that was checked, so that a second DNS answer cannot slip another in."""
        addresses = self.resolve(host, port)
        failure = OSError()
        for tried, (*_, address) in enumerate(addresses):
            try:
                share = self.time_left() / min(2, len(addresses) - tried)  # leave time for the next address
                connected = socket.create_connection(address[:2], share)
            except OSError as error:
                failure = error
                continue
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connected.settimeout(self.time_left())
            self.reached_private = not is_public(address[0])
            self.watch(connected)
            return connected
        raise failure
