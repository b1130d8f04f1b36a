"""The table of the ports' classes."""

from p4price_lab.results.figures.run import Summary
from p4price_lab.results.report.tables import Table, describe_link
from p4price_lab.results.wording import class_name, fixed, milliseconds, number, percent

_BUSY = 0.1  # a direction under this carries little but acknowledgements


def classes_table(summary: Summary, at_most: int) -> Table:
    header = ["Link", "Class", "Flows", "Mb/s", "Mean delay", "Longest", "Loss", "Marked"]
    table = Table("Classes", header, text_columns=2)
    links = [link for link in summary["links"] if "classes" in link]
    shown = [link for link in links if link is links[0] or link["utilisation"] >= _BUSY][:at_most]
    notes = []
    for link in shown:
        for name, figures in link["classes"].items():
            table.rows.append(
                [
                    describe_link(link),
                    class_name(name),
                    fixed(figures["flows"], 0),
                    number(figures["throughput_mbps"]),
                    *(milliseconds(figures["queue_delay_ms"][key]) for key in ("mean", "max")),
                    *(percent(figures[key]) for key in ("loss", "mark_rate")),
                ]
            )
        if (ratio := link.get("per_flow_ratio")) is not None:
            notes.append(
                f"On {describe_link(link)} a rate flow got {ratio:.2f} times a delay flow's "
                f"goodput (k = {link['k']:.3g})."
            )
    table.note = " ".join(notes)
    return table
