"""The report as one HTML file, which runs no script and asks for nothing from outside."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from annotation.analysis.publication.edition import Edition
from annotation.analysis.publication.methods import methods_paragraph
from annotation.analysis.publication.tables import Cell, Table, how_to_read, tables_of
from annotation.analysis.report.conclusions import conclusions
from annotation.analysis.wording import MEASURES, title_and_meaning

if TYPE_CHECKING:
    from annotation.analysis.publication.charts import Chart

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def as_html(edition: Edition, charts: Sequence[Chart]) -> str:
    report, title = edition.report, escape(edition.title)
    # Where opinions and labels are both measured, the methods paragraph tells their kappas apart.
    used, kind = {row["measure"] for row in report["figures"]}, report["views"][0]["kind"]
    terms = [title_and_meaning(measure, kind) for measure in MEASURES if measure in used]
    terms += [(view["title"], view["description"]) for view in report["views"] if view["description"]]
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<title>{title}</title>\n<link rel="icon" href="data:,">',
        f"<style>\n{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>\n</head>\n<body><main>",
        f'<h1 dir="auto">{title}</h1>',
        f'<p class="muted">{edition.day.isoformat()} · {escape(report["software"])}</p>',
        "<h2>Summary</h2>\n<ul>",
        *(f"<li>{escape(found['text'])}</li>" for found in conclusions(report)),
        "</ul>",
        *map(_chart, charts),
        f"<h2>Methods</h2>\n<p>{escape(methods_paragraph(edition))}</p>",
        f"<h2>Tables</h2>\n<p>{escape(how_to_read(report))}</p>",
        *(line for number, table in enumerate(tables_of(report), 1) for line in _table(table, number)),
        "<h2>Measures and views</h2>\n<dl>",
        *(f"<dt><bdi>{escape(term)}</bdi></dt><dd>{escape(meaning)}</dd>" for term, meaning in terms),
        "</dl>\n</main></body>\n</html>\n",
    ]
    return "\n".join(lines)


def _chart(chart: Chart) -> str:
    """As an image, in which a browser runs nothing."""
    source = f"data:image/svg+xml;base64,{b64encode(chart.svg).decode()}"
    image = f'<img src="{source}" alt="Chart; its numbers are in the tables below.">'
    return f"<figure>{image}<figcaption>{escape(chart.caption)}</figcaption></figure>"


def _table(table: Table, number: int) -> Iterator[str]:
    def tag(name: str, place: int, content: str, scope: str = "") -> str:
        attributes = (' class="words"' if place in table.words else "") + (f' scope="{scope}"' if scope else "")
        return f"<{name}{attributes}>{content}</{name}>"

    yield f'<div class="table" tabindex="0" role="region" aria-label="Table {number}"><table>'
    yield f"<caption><b>Table {number}.</b> {escape(table.caption)}</caption>\n<thead>"
    if table.bands:
        bands = (f'<th class="band" colspan="{width}"><bdi>{escape(name)}</bdi></th>' for name, width in table.bands)
        yield f"<tr><td></td>{''.join(bands)}</tr>"
    headings = (tag("th", place, escape(name), "col") for place, name in enumerate(table.header) if place)
    yield f"<tr><td></td>{''.join(headings)}</tr>\n</thead>\n<tbody>"
    for first, *others in table.rows:
        cells = (tag("td", place, _cell(cell)) for place, cell in enumerate(others, 1))
        yield f"<tr>{tag('th', 0, _cell(first), 'row')}{''.join(cells)}</tr>"
    yield "</tbody></table>"
    yield from (f'<p class="muted"><sup>{mark}</sup> {escape(text)}</p>' for mark, text in table.footnotes())
    yield "</div>"


def _cell(cell: Cell) -> str:
    note = f"<sup>{cell.note}</sup>" if cell.note else ""
    return f"<bdi>{escape(cell.text)}</bdi>{note}" + (f"<small>{escape(cell.below)}</small>" if cell.below else "")
