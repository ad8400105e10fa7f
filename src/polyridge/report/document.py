"""Fill the HTML templates. A page carries its own copy of Vega, and so works offline."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from .. import __version__
from .engine import vega_bundle
from .figure import Figure
from .style import IN_THE_DARK

# A browser would break these at a hyphen: a number with an exponent, a date, and a flag.
_HYPHENED = re.compile(r"(-?[\d.]+e[-+]\d+|\d{4}-\d\d-\d\d|(?<![\w-])--[a-z][a-z-]{1,20})")
# A long name may break after an underscore, a dot, or this many letters.
_NAME_PARTS = re.compile(r".*?(?:_|[^\W\d]\.(?=\w)|[^\W_]{15}[^\W\d])|.+", re.DOTALL)


def render(template: str, **values: Any) -> str:
    text = _environment().get_template(template).render(version=__version__, **values)
    # A name from a frame may hold half a surrogate pair, which no file can.
    return text.encode(errors="replace").decode()


def render_page(template: str, figures: Iterable[Figure], **values: Any) -> str:
    """A template that extends base.html, which draws each figure where the template puts it."""
    specs = {figure.name: figure.fluid() for figure in figures}
    vega = re.sub(r"</(?=script)", r"<\\/", vega_bundle(), flags=re.IGNORECASE)
    return render(template, specs=specs, vega=vega, in_the_dark=IN_THE_DARK, **values)


def _unbroken(text: str) -> Markup:
    """The text, escaped, with no place to break a line inside a number, and some in a long name."""
    whole = Markup('<span style="white-space:nowrap">{}</span>')
    parts = _HYPHENED.split(text)
    return Markup().join(
        whole.format(part) if place % 2 else Markup("<wbr>").join(_NAME_PARTS.findall(part))
        for place, part in enumerate(parts)
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["unbroken"] = _unbroken
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
