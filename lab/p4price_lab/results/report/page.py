"""The parts of a report, and the template that turns them into one self-contained page."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from p4price_lab.results.report.chart import Chart
from p4price_lab.results.report.tables import Table


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Listing:
    title: str
    text: str
    is_open: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    lead: str = ""
    tables: Sequence[Table] = ()
    charts: Sequence[Chart] = ()
    listings: Sequence[Listing] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    description: str = ""
    warnings: Sequence[str] = ()
    headlines: Sequence[Headline] = ()

    def html(self) -> str:
        templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        return templates.get_template("page.html").render(page=self)
