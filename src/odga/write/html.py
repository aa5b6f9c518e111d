"""Self-contained HTML pages, from the files in `templates/`."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from odga.wording import counted
from odga.write.plain_cells import encodable
from odga.write.streams import byte_output


def render(template_name: str, package: str = "odga.write", **context: object) -> str:
    """Fill a template from the `templates` folder of `package`, or else from ours. Every value is escaped."""
    return encodable(_environment(package).get_template(template_name).render(context))


def write_page(path: str, page: str) -> None:
    with byte_output(path) as file:
        file.write(page.encode())


def embedded_json(value: object) -> Markup:
    """JSON that cannot end the script element that holds it."""
    return htmlsafe_json_dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def embedded_size(value: object) -> int:
    """In bytes, with the comma after it."""
    return len(embedded_json(value).encode(errors="replace")) + 1


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def stem_of(name: str) -> str:
    """For the names of downloads: "sales.2024.03" of "data/sales.2024.03.csv.gz"."""
    return re.sub(r"(?i)(\.[a-z]\w*)?(\.(gz|bz2|xz|zst|zip))?$", "", PurePath(name).name, count=1)


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("odga.write")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )

    def assets(names: Sequence[str]) -> Markup:
        """Style sheets or scripts of our own, to be inlined as they are."""
        return Markup("\n".join(loader.get_source(environment, name)[0] for name in names))

    environment.globals.update(assets=assets, digest=_digest, shorten=shorten)
    environment.filters.update(thousands="{:,}".format, counted=counted, tojson=embedded_json)
    return environment


def _digest(script: str) -> str:
    """By this, the page's security policy lets one script run and no other."""
    # A browser turns Windows' line ends into plain ones before it compares.
    return "sha256-" + base64.b64encode(hashlib.sha256(script.replace("\r\n", "\n").encode()).digest()).decode()
