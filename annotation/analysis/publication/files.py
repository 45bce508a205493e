"""Every file of a published report, by its name."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from annotation.analysis.publication.edition import Edition
from annotation.analysis.publication.latex import as_latex
from annotation.analysis.publication.methods import methods_paragraph
from annotation.analysis.publication.page import as_html
from annotation.analysis.report.output import as_csv, as_json
from annotation.analysis.report.text import as_text

if TYPE_CHECKING:
    from annotation.analysis.publication.charts import Chart


class Files(Mapping[str, bytes]):
    """Each is made when it is asked for, so that a table does not wait for the charts."""

    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self._writers: dict[str, Callable[[], str]] = {
            "report.html": lambda: as_html(edition, self.charts),
            "report.tex": lambda: as_latex(edition),
            "report.csv": lambda: as_csv(edition.report),
            "report.json": lambda: as_json(edition.report),
            "report.txt": lambda: as_text(edition.report),
            "methods.txt": lambda: methods_paragraph(edition) + "\n",
        }

    @cached_property
    def charts(self) -> list[Chart]:
        from annotation.analysis.publication.charts import draw_charts

        return draw_charts(self.edition.report)

    @cached_property
    def _images(self) -> dict[str, bytes]:
        return {f"{chart.name}.{form}": getattr(chart, form) for chart in self.charts for form in ("svg", "pdf")}

    def __getitem__(self, name: str) -> bytes:
        return self._writers[name]().encode() if name in self._writers else self._images[name]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._writers, *self._images])

    def __len__(self) -> int:
        return len(self._writers) + len(self._images)
