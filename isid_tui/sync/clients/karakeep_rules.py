"""Reads Karakeep's rules. They have no REST route, so this uses the tRPC route of its web interface."""

from typing import Any

from msgspec import Struct

from isid_tui.sync.errors import RemoteError, TransientRemoteError
from isid_tui.sync.session import RemoteSession


class KarakeepRule(Struct):
    name: str
    event: Any
    condition: Any
    actions: Any

    def has_tag(self, tag_id: str) -> bool:
        """Returns whether the event, a condition or an action names the tag with the id `tag_id`."""
        return _contains_value([self.event, self.condition, self.actions], tag_id)


class _RuleList(Struct):
    rules: list[KarakeepRule]


class _TrpcData(Struct):
    json: _RuleList


class _TrpcResult(Struct):
    data: _TrpcData


class _TrpcReply(Struct):
    result: _TrpcResult


def read_rules(session: RemoteSession) -> list[KarakeepRule] | None:
    """Returns the account's rules, or None if the key's scope, a proxy or the server's version prevents it."""
    try:
        return session.read_json("api/trpc/rules.list", _TrpcReply).result.data.json.rules
    except TransientRemoteError:
        raise
    except RemoteError:
        return None


def _contains_value(node: object, value: str) -> bool:
    if isinstance(node, dict):
        node = list(node.values())
    if isinstance(node, list):
        return any(_contains_value(child, value) for child in node)
    return node == value
