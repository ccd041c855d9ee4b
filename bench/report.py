"""Tables and a chart of the results, and their place in a Markdown page."""

import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

COLOURS = ["#d9480f", "#336791", "#8fb4d4", "#b08900"]

Curve = list[tuple[float, float]]


def number(value: float) -> str:
    """Three significant digits, or all before the point."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def times(ratio: float) -> str:
    return f"{ratio:.{1 if ratio >= 2 else 2}f}×"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table that also reads well as text. All but column 0 are figures."""
    lines = [header, *rows]
    widths = [max(4, *map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    return "".join(
        "| " + " | ".join([line[0].ljust(widths[0]),
                           *map(str.rjust, line[1:], widths[1:])]) + " |\n"
        for line in lines)


def text(x: int, y: int, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def picture(height: int, parts: Iterable[str]) -> str:
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="780" '
                      f'height="{height}" font-family="sans-serif" font-size="13">',
                      '<rect width="100%" height="100%" fill="white"/>',
                      *parts, "</svg>\n"])


def error_plot(error: Curve, margin: Curve, exact_ms: float) -> str:
    """An SVG plot of percentages against milliseconds."""
    left, right, top, bottom = 70, 740, 50, 290
    longest = max(exact_ms, error[-1][0]) * 1.05
    highest = max(share for _, share in error + margin) * 1.1

    def place(ms: float, share: float) -> tuple[int, int]:
        return (round(left + (right - left) * ms / longest),
                round(bottom - (bottom - top) * share / highest))

    exact = place(exact_ms, 0)[0]
    parts = [f'<path d="M{left} {top}V{bottom}H{right}" stroke="#888" fill="none"/>',
             f'<path d="M{exact} {top}V{bottom}" stroke="#888" stroke-dasharray="4"/>',
             text(exact - 6, top + 12, "end", "ds_eval's answer"),
             text((left + right) // 2, bottom + 38, "middle", "milliseconds")]
    for tick in (fifth / 5 for fifth in range(5)):
        x, y = place(longest * tick, highest * tick)
        parts += [text(x, bottom + 16, "middle", f"{longest * tick:.0f}"),
                  text(left - 8, y + 4, "end", f"{highest * tick:.1f}%")]
    curves = {"largest error": error, "95% margin": margin}
    for i, (name, curve) in enumerate(curves.items()):
        points = " ".join("{},{}".format(*place(*point)) for point in curve)
        style = f'stroke="{COLOURS[i]}" stroke-width="2" fill="none"'
        parts += [f'<polyline points="{points}" {style}/>',
                  f'<path d="M{left + 150 * i} 20h20" {style}/>',
                  text(left + 150 * i + 26, 24, "start", name)]
    return picture(bottom + 50, parts)


def chart(series: Sequence[str], rows: Mapping[str, Mapping[str, float]]) -> str:
    """An SVG dot plot: a line for each query, and milliseconds on a log scale."""
    left, right, top, pitch = 130, 730, 50, 22
    bottom = top + pitch * len(rows)
    logs = [math.log10(row[name]) for row in rows.values() for name in series]
    low, high = math.floor(min(logs)), math.floor(max(logs)) + 1

    def x(ms: float) -> int:
        return round(left + (right - left) * (math.log10(ms) - low) / (high - low))

    def dot(x: int, y: int, index: int) -> str:
        colour = COLOURS[index % len(COLOURS)]
        return f'<circle cx="{x}" cy="{y}" r="{5 if index else 6}" fill="{colour}"/>'

    parts = [text((left + right) // 2, bottom + 38, "middle",
                  "milliseconds, on a logarithmic scale: further left is faster")]
    for index, name in enumerate(series):
        parts += [dot(left + 150 * index, 20, index),
                  text(left + 150 * index + 12, 24, "start", name)]
    for tick in (10.0 ** power for power in range(low, high + 1)):
        parts += [f'<path d="M{x(tick)} {top - 12}V{bottom}" stroke="#bbb"/>',
                  text(x(tick), bottom + 16, "middle", f"{tick:,g}")]
    for y, (query, row) in zip(range(top, bottom, pitch), rows.items()):
        parts += [f'<path d="M{left} {y}H{right}" stroke="#eee"/>',
                  text(left - 12, y + 4, "end", query)]
        parts += reversed([dot(x(row[name]), y, i) for i, name in enumerate(series)])
    return picture(bottom + 50, parts)


def replace_section(page: Path, name: str, text: str) -> None:
    """Puts text between a page's "<!-- bench NAME -->" and the next "<!-- end -->"."""
    section = re.compile(rf"(<!-- bench {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    content, found = section.subn(lambda old: f"{old[1]}{text}{old[2]}",
                                  page.read_text(encoding="utf-8"))
    if not found:
        sys.exit(f'{page} has no line "<!-- bench {name} -->".')
    page.write_text(content, encoding="utf-8")
