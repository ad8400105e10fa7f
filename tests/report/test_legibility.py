"""In both browsers, a page can be read: on a desktop, on a phone, in the dark and on paper."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest
from report.reading import cut_off, each, texts

import polyridge

SLAG = "Blast Furnace Slag (component 2)(kg in a m^3 mixture)"
TARGET = "Concrete compressive strength(MPa, megapascals)"
GRADES = [f"Acier inoxydable austénitique {grade}" for grade in ("304L", "316L", "321")]


@pytest.fixture(scope="module")
def named(written):
    """A model with long names, and its page."""
    random = np.random.default_rng(0)
    slag, grade = random.uniform(0, 300, 90), np.arange(90) % 3
    y = np.sqrt(slag) + 3 * grade + random.normal(0, 0.5, 90)
    table = pa.table({SLAG: slag, "grade": np.array(GRADES)[grade], TARGET: y})
    model = polyridge.fit(table, max_degree=3, test_size=0.2)
    return model, written(model)


@pytest.fixture(scope="module")
def curved(written, wave):
    """A model whose equation is full of exponents, and its page."""
    model = polyridge.fit(wave[0] * 1e4, wave[1] / 1e6, max_degree=7, test_size=0.2)
    return model, written(model)


@pytest.fixture(scope="module")
def wide(written):
    """The page of 30 features in 496 terms."""
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, (150, 30))
    return written(polyridge.fit(x, x @ np.arange(30), degree=2, eta=1e-3, nested=False))


@pytest.mark.parametrize("width", [1280, 360])
def test_long_names_are_whole(visit, named, width):
    page = visit(named[1], width)
    assert {SLAG, f"effect on {TARGET}", *GRADES} <= set(texts(page, ".small-multiples text"))
    assert SLAG in texts(page, "#ranking text")
    assert cut_off(page) == []


def test_bars_have_their_numbers(visit, named):
    model, page = named[0], visit(named[1])
    sizes = [float(text) for text in texts(page, "#ranking .mark-text.role-mark text")]
    assert sizes == pytest.approx([entry.size for entry in model.effects], rel=5e-3)


def test_a_point_has_a_tooltip_with_its_row(visit, written):
    table = pa.table({"<b>x": [1.0, None, 2, 3, 4, 5], "y": [1, 0, 2.5, 2.75, 4, 5.5]})
    page = visit(written(polyridge.fit(table, degree=1, eta=0)))
    page.hover("#curve0 .mark-symbol.role-mark path:nth-child(3)")
    page.wait_for_function("document.querySelector('#vg-tooltip-element.visible')")
    assert texts(page, "#vg-tooltip-element") == ["Row 4 <b>x = 3 y = 2.75"]


def test_features_that_are_not_drawn_are_counted_and_listed(visit, wide):
    page = visit(wide)
    for part in "#effects", "figure:has(#ranking)":
        assert re.search("12 of 30 features", page.inner_text(part))
    assert len(texts(page, "#features tbody tr")) == 30


def test_no_number_breaks_across_lines(visit, curved):
    page = visit(curved[1])
    lines = """(() => {
        const walker = document.createTreeWalker(document.querySelector("main"), 4), found = [];
        while (walker.nextNode()) {
            const node = walker.currentNode, range = new Range();
            for (const number of node.data.matchAll(/[\\d.]+e-\\d+/g)) {
                range.setStart(node, number.index);
                range.setEnd(node, number.index + number[0].length);
                found.push(new Set([...range.getClientRects()].map(box => box.top)).size);
            }
        }
        return found;
    })()"""
    for width in range(320, 440, 15):
        page.set_viewport_size({"width": width, "height": 800})
        assert max(page.evaluate(lines)) == 1


def test_the_button_copies_the_equation(visit, curved):
    page = visit(curved[1])
    page.evaluate("void (navigator.clipboard.writeText = async text => { window.copied = text })")
    page.click("[data-copies=equation]")
    page.wait_for_function("window.copied")
    copied = page.evaluate("window.copied")
    assert copied.startswith("y = ") and copied.splitlines()[0] in str(curved[0])


def luminance(colour):
    """As WCAG 2 defines it."""
    shares = np.array(re.findall(r"[\d.]+", colour)[:3], dtype=float) / 255
    linear = np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_text_and_curves_stand_out_in_either_theme(visit, named, dark):
    page = visit(named[1], dark=dark)
    paper = luminance(each(page, "body", "getComputedStyle(e).backgroundColor")[0])
    assert (paper < 0.05) == dark
    inks = {
        *each(page, "p, th, td, li, figcaption, pre", "getComputedStyle(e).color"),
        *each(page, ".chart text", "getComputedStyle(e).fill"),
        *each(page, "#predicted .mark-line path", "getComputedStyle(e).stroke"),
    }
    for ink in map(luminance, inks):
        assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5


def test_a_phone_has_controls_for_fingers_and_can_be_turned(visit, curved):
    page = visit(curved[1], 360)
    page.fill("#degree", "1")
    assert min(each(page, "input, button", "e.getBoundingClientRect().height")) >= 44
    for width, height in (780, 360), (360, 780):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(f"Math.abs(views.curve0.width() + 100 - {width}) < 60")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert cut_off(page) == []
        assert len(texts(page, "figure:has(#curve0) .key li")) == 7


def printed(page, folder):
    """The lines of each sheet, each with its text and its largest font, in points."""
    if not shutil.which("pdftohtml"):
        pytest.skip("poppler's pdftohtml is not installed")
    (folder / "page.pdf").write_bytes(page.pdf())
    command = ["pdftohtml", "-xml", "-zoom", "1", "-i", "-stdout", folder / "page.pdf"]
    tree = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    sizes = {font.get("id"): int(font.get("size")) for font in tree.iter("fontspec")}
    return [
        [
            ("".join(line.itertext()).strip(), sizes[line.get("font")])
            for line in sorted(sheet.iter("text"), key=lambda line: int(line.get("top")))
        ]
        for sheet in tree.iter("page")
    ]


def test_on_paper_the_key_is_legible_and_no_heading_is_stranded(visit, named, tmp_path):
    page = visit(named[1])
    headings, sheets = set(texts(page, "h2, h3")), printed(page, tmp_path)
    assert len(sheets) > 2 and not headings & {sheet[-1][0] for sheet in sheets}
    for words in "training", "typical effect on":
        assert min(size for sheet in sheets for text, size in sheet if words in text) >= 8


def test_a_long_equation_is_printed_whole(visit, wide, tmp_path):
    page = visit(wide)
    equation = "".join(page.inner_text("#equation").split())
    assert "x29^2" in equation or "x30^2" in equation
    on_paper = "".join(text for sheet in printed(page, tmp_path) for text, _ in sheet)
    assert equation[-40:] in "".join(on_paper.split())
