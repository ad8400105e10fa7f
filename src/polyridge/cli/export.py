"""`polyridge export`."""

import sys
from argparse import Namespace

from ..export import export as source_text
from .common import load_model


def export(call: Namespace) -> None:
    text = source_text(
        load_model(call), call.to, call.name, call.float32, call.inverse, call.lookup, call.scale
    )
    sys.stdout.buffer.write((text.rstrip("\n") + "\n").encode())
