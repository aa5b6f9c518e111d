"""The address of a database server, and how its password is kept out of sight."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

# A password may hold any character, even "@" or "/", if its user did not escape them.
_ADDRESS = re.compile(
    r"(?P<scheme>[a-z][\w+:]+):/+(?:(?P<user>[^:@?]*(?:@[^:@/?]*)?)(?::(?P<password>.*))?@)?"
    r"(?P<place>[^?]*)(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
_PASSWORD_SETTING = re.compile(r"(?:(?<=[?&\s;])|^)(?:ssl)?password\s*=\s*(.*)", re.IGNORECASE | re.DOTALL)
_SETTING_WITH_AT = re.compile(r"(?<=[?&])(?:user|application_name|options)=")  # Its "@" ends no password.


@dataclass(frozen=True)
class Address:
    """`name` may be shown. `uri` is for the driver alone."""

    name: str
    is_postgresql: bool
    uri: str = field(repr=False)
    passwords: tuple[str, ...] = field(repr=False)

    def hide_passwords(self, message: str) -> str:
        for password in sorted(filter(None, self.passwords), key=len, reverse=True):
            message = message.replace(password, "…")
        return message


def parse_address(path: str | Path) -> Address | None:
    """None for the name of a file."""
    text = str(path)
    setting = _PASSWORD_SETTING.search(text)
    cut = min((match.start() for match in (setting, _SETTING_WITH_AT.search(text)) if match), default=len(text))
    start, end = text[:cut], text[cut:]
    if not (parts := _ADDRESS.fullmatch(start)) or os.path.exists(text):  # noqa: PTH110 - Path raises on long names
        return None
    user, password = parts["user"] or "", parts["password"] or ""
    login = ":".join(quote(unquote(part), safe="") for part in (user, password)).removesuffix(":")
    typed = (password, *(setting[1].split("&") if setting else ()), os.environ.get("PGPASSWORD", ""))
    return Address(
        name=f"{parts['scheme']}://{parts['place']}",
        is_postgresql=re.fullmatch(r"postgres(ql)?(\+\w+)?", parts["scheme"], re.IGNORECASE) is not None,
        uri=f"postgresql://{login}{'@' * bool(login)}{parts['place']}{parts['rest']}{end}",
        passwords=(*typed, *map(unquote, typed), quote(unquote(password), safe="")),
    )


def shown_name(path: str | Path) -> str:
    """An input as it may be shown or stored: without a password, or anything that may be part of one."""
    address = parse_address(path)
    return address.name if address else _PASSWORD_SETTING.sub("password=…", str(path))
