"""`python -m p4price_switch` is `p4price switch`."""

import typer

from p4price.cli import run_app
from p4price_switch.command import switch

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.command()(switch)
run_app(app)
