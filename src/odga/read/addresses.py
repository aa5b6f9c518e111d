"""The address of a database server, and how its password is kept out of sight. Only the driver interprets it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from odga.errors import InputError

_SCHEME = re.compile(r"[a-z][\w+:]+://?", re.IGNORECASE)
_POSTGRESQL = re.compile(r"postgres(ql)?(\+\w+)?://", re.IGNORECASE)
# What follows the scheme, if it can be read in only one way: any other "@" may end a password that was not escaped.
_PLAIN = re.compile(
    r"(?:[^:@/?]*(?::(?P<password>[^@/]*))?@)?(?P<place>[^@?]*)(?:\?(?:(?<=[?&])[a-z_]+=[^&]*&?|[^@])*+)?", re.DOTALL
)
_LOGIN = re.compile(r"(?![a-z]:[/\\])/*[^:/\\]*:.*@", re.IGNORECASE | re.DOTALL)  # but not a drive's letter
_PASSWORD_SETTING = re.compile(r"(?:(?<=[?&\s;])|^)(?:(?:ssl)?password|pwd)\s*=\s*(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Address:
    """`name` may be shown. `uri` is for the driver alone."""

    name: str
    uri: str = field(repr=False)
    passwords: tuple[str, ...] = field(repr=False)

    def hide_passwords(self, message: str) -> str:
        for password in sorted(filter(None, self.passwords), key=len, reverse=True):
            message = message.replace(password, "…")
        return message


def parse_address(path: str | Path) -> Address | None:
    """None for the name of a file."""
    text, name = str(path), shown_name(path)
    if not _SCHEME.match(text) or os.path.exists(text):  # noqa: PTH110 - Path raises on long names
        return None
    if not (scheme := _POSTGRESQL.match(text)):
        raise InputError(f"{name} is neither a file nor a postgresql:// address. Save its rows in a file.")
    if not (parts := _plain_parts(text[scheme.end() :])):
        raise InputError(
            f'{name} can be read in two ways. In a user name or password, write "@" as %40 and "/" as %2F.'
        )
    setting = _PASSWORD_SETTING.search(text)
    typed = (parts["password"] or "", *(setting[1].split("&") if setting else ()), os.environ.get("PGPASSWORD", ""))
    return Address(name, f"postgresql://{parts[0]}", (*typed, *map(unquote, typed)))


def shown_name(path: str | Path) -> str:
    """An input as it may be shown or stored: without a password, or anything that may be part of one."""
    if os.path.exists(text := str(path)):  # noqa: PTH110
        return text
    if scheme := _SCHEME.match(text):
        rest = text[scheme.end() :]
        place = parts["place"] if (parts := _plain_parts(rest)) else _PASSWORD_SETTING.sub("", rest).rpartition("@")[2]
        return scheme[0] + _PASSWORD_SETTING.sub("password=…", place.partition("?")[0])
    text = _PASSWORD_SETTING.sub("password=…", text)
    return f"…@{text[login.end() :]}" if (login := _LOGIN.match(text)) else text


def _plain_parts(rest: str) -> re.Match[str] | None:
    """None also where the driver would take a setting's "@" for the login's end, or part of a password for the port."""
    is_misread = re.match(r"[^/@]*\?\w+=[^/]*@|[^\[/@:]*:\d*[^\d,/@][^@]*/.*@", rest)
    return None if is_misread else _PLAIN.fullmatch(rest)
