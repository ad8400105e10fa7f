"""Read what a page shows, in either browser."""

import json

import numpy as np


def each(page, selector, expression):
    """The expression's value for each element `e` that the selector finds."""
    return page.evaluate(
        f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})"
    )


def texts(page, selector):
    """A wrapped name comes back on one line."""
    lines = "e.querySelector('tspan') ? [...e.children].map(t => t.textContent).join(' ')"
    return [" ".join(text.split()) for text in each(page, selector, f"{lines} : e.textContent")]


def drawn(page, figure, key, fields="xy"):
    """The columns of a dataset that a chart holds."""
    row = ", ".join(f"row.{field}" for field in fields)
    rows = page.evaluate(f"views.{figure}.data('{figure}_{key}').map(row => [{row}])")
    return np.array(rows, dtype=float).reshape(-1, len(fields)).T


def cut_off(page):
    """The texts that stick out of their chart, or of the window."""
    return page.evaluate(
        """[...document.querySelectorAll(".chart text, .key li")].filter(text => {
            if (text.getAttribute("opacity") === "0" || !text.textContent) return false;
            const own = text.getBoundingClientRect();
            const frame = (text.ownerSVGElement ?? document.body).getBoundingClientRect();
            return own.left < frame.left - 2 || own.right > Math.min(frame.right, innerWidth) + 2
                || own.top < frame.top - 2 || own.bottom > frame.bottom + 2;
        }).map(text => text.textContent)"""
    )
