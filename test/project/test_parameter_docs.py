import re
import runpy
from pathlib import Path

import pytest

from srpnmf_ros import InputError, load_array
from srpnmf_ros.config.node_parameters import array_from
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.settings import SETTINGS

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "config" / "localization.yaml"


def test_reference_tables_are_current():
    page = (ROOT / "docs" / "parameters.md").read_text("utf-8")
    rewrite = runpy.run_path(str(ROOT / "tools" / "parameter_tables.py"))["with_current_tables"]
    assert page == rewrite(page), "Run `make parameters`."
    assert all(f"| `{name}` |" in page for name in SETTINGS)


def test_example_file_holds_the_defaults():
    parameters = read_parameters(EXAMPLE)
    assert array_from(parameters).array.channels == (1, 2, 3, 4)
    assert all(SETTINGS[name].default == parameters[name] for name in parameters.keys() & SETTINGS)


def test_example_file_works_with_its_suggestions_uncommented(tmp_path):
    text = re.sub(r"(?m)^( +)# ([a-z_./]+: )", r"\1\2", EXAMPLE.read_text("utf-8"))
    (tmp_path / "all.yaml").write_text(text.replace("name: respeaker_usb_v2", ""))
    parameters = read_parameters(tmp_path / "all.yaml")
    assert parameters["ignore_sectors"]
    assert (
        array_from(parameters).array.positions == load_array("respeaker_usb_v2").positions
    ).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"array.name": "ps3_eye", "array.positions": [0, 0, 0, 0, 0.1, 0]}, "Keep one"),
        ({"array.positions": [0, 0, 0, 0, 0.1]}, "5 numbers"),
        ({"array.name": "ps3_eye", "array.channels": [0, 1]}, "go with array.positions"),
    ],
)
def test_array_parameters_that_do_not_fit_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        array_from(values)
