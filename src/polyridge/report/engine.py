"""Run vl-convert in a process of its own.

Its JavaScript engine reserves tens of gigabytes of address space, and aborts the whole process
where a limit forbids that. In a child, such a death costs only the drawing.
"""

import json
import subprocess
import sys
from functools import cache
from typing import Any, Literal

import altair as alt

from ..errors import DrawingError

# vl-convert holds several releases of Vega-Lite. This is the one that Altair writes for.
_VEGA_LITE = ".".join(alt.SCHEMA_VERSION.lstrip("v").split(".")[:2])
_CHILD = """
import json, sys
sys.path[:], function, version, arguments = json.load(sys.stdin)
import vl_convert
version = version if version in vl_convert.get_vegalite_versions() else None
if hasattr(vl_convert, "configure"):  # From release 2 on, the process has one list of addresses.
    vl_convert.configure(allowed_base_urls=arguments.pop("allowed_base_urls", []))
drawn = getattr(vl_convert, function)(vl_version=version, **arguments)
sys.stdout.buffer.write(drawn.encode() if isinstance(drawn, str) else drawn)
"""


@cache
def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script."""
    return _convert("javascript_bundle").decode()


def drawn(spec: dict[str, Any], kind: Literal["png", "svg"], scale: float = 2) -> bytes:
    sized = {"scale": scale} if kind == "png" else {}
    return _convert(f"vegalite_to_{kind}", vl_spec=spec, allowed_base_urls=[], **sized)


def _convert(function: str, **arguments: Any) -> bytes:
    request = json.dumps([list(map(str, sys.path)), function, _VEGA_LITE, arguments]).encode()
    try:
        # -P keeps a json.py in the user's folder from being imported.
        command = [sys.executable, "-P", "-c", _CHILD]
        done = subprocess.run(command, input=request, capture_output=True, check=False)
    except OSError as error:
        raise DrawingError(f"The program that draws could not be started: {error}.") from None
    complaint = done.stderr.decode(errors="replace").strip()
    if done.returncode == 1:
        last = complaint.splitlines()[-1] if complaint else "it gave no reason"
        raise DrawingError(f"Drawing failed in vl-convert: {last.strip().rstrip('.')}.")
    if done.returncode:
        raise DrawingError(
            "Drawing failed: vl-convert, which draws, was stopped. The usual cause is a limit on "
            "virtual memory, of which it reserves far more than it uses. Lift the limit with "
            "`ulimit -v unlimited`, or draw on another machine."
        )
    # Vega reports a chart that it cannot draw only by printing.
    if complaint:
        print(complaint, file=sys.stderr)
    return done.stdout
