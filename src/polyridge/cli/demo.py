"""`polyridge demo`."""

import sys
from argparse import Namespace

from ..demo import run_demo
from . import terminal
from .outputs import check_outputs


def demo(call: Namespace) -> None:
    check_outputs({"--report": call.report, "--save-data": call.save_data}, [call.data])
    terminal.show_notices()
    options = ("report", "data", "target", "features", "save_data", "seed")
    run_demo(sys.stdout, **{name: getattr(call, name) for name in options})
