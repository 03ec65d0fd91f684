"""Rewrite the tables in docs/parameters.md from the parameters' definitions."""

import re
from pathlib import Path

from srpnmf_ros.config.node_parameters import ARRAY, CAPTURE, EVERY_NODE, LOCALIZATION, SEPARATION
from srpnmf_ros.config.settings import SETTINGS

PAGE = Path(__file__).resolve().parents[1] / "docs" / "parameters.md"
GROUPS = {
    "every": EVERY_NODE,
    "array": ARRAY,
    "capture": CAPTURE,
    "localization": LOCALIZATION,
    "separation": SEPARATION,
    "settings": SETTINGS.values(),
}


def row(setting):
    default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
    shown = '""' if default == "" else str(default)
    limits = "{:.10g} to {:.10g}".format(*setting.limits) if setting.limits else ""
    allowed = " or ".join(f"`{each}`" for each in setting.choices) or limits
    cells = (
        f"`{setting.name}`",
        f"`{shown.lower() if isinstance(default, bool) else shown}`",
        f"{allowed} {setting.unit}".strip(),
        "yes" if setting.live else "",
        setting.description,
    )
    return f"| {' | '.join(cells)} |\n"


def with_current_tables(page):
    def table(match):
        head = "| Name | Default | Range | Live | Meaning |\n|---|---|---|---|---|\n"
        return match[1] + head + "".join(map(row, GROUPS[match[2]]))

    return re.sub(r"(<!-- make parameters: (\w+) -->\n)(?:\|.*\n)*", table, page)


if __name__ == "__main__":
    PAGE.write_text(with_current_tables(PAGE.read_text("utf-8")), "utf-8")
