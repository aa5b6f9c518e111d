"""Self-contained HTML pages, from the files in `templates/`."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from odga.atomic import replacing


def render(template_name: str, **context: object) -> str:
    """Fill a template. Every value is escaped."""
    page = _environment().get_template(template_name).render(context)
    # A file's name may hold bytes that are no text, which Python keeps as surrogates that cannot be written.
    return page.encode(errors="replace").decode()


def write_page(path: str, page: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(page.encode())


def embedded_json(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("odga.write"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(asset=_asset, digest=_digest)
    environment.filters["thousands"] = "{:,}".format
    environment.filters["tojson"] = embedded_json
    return environment


def _asset(name: str) -> Markup:
    """A style sheet or script of our own, to be inlined as it is."""
    return Markup((files("odga.write") / "templates" / name).read_text(encoding="utf-8"))


def _digest(name: str) -> str:
    """By this, the page's security policy lets one script run and no other."""
    return "sha256-" + base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
