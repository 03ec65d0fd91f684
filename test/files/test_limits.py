"""Files that would grow past any memory are refused before they do."""

import io
import tracemalloc
import zipfile

import numpy as np
import pytest

from srpnmf_ros import InputError, load_array
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.engine.frontend.dictionary import Dictionary


def multiplying(levels, form="{{{items}}}", item="k{n}: *a{level}"):
    lines = ["other:", " ros__parameters:", "  a0: &a0 {k: 1}"]
    for level in range(levels):
        items = ", ".join(item.format(n=n, level=level) for n in range(9))
        lines.append(f"  a{level + 1}: &a{level + 1} {form.format(items=items)}")
    return "\n".join(lines)


@pytest.mark.parametrize("read", [read_parameters, load_array])
@pytest.mark.parametrize(
    "text",
    [
        multiplying(30),
        multiplying(30, "[{items}]", "*a{level}"),
        multiplying(30, "{{<<: [{items}]}}", "*a{level}"),
        f"a: &a {'x' * 20_000}\nb: [{'*a, ' * 1000}]",
    ],
    ids=["mappings", "lists", "merges", "text"],
)
def test_aliases_that_multiply(tmp_path, read, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=r"aliases.*500,000 values"):
        read(tmp_path / "a.yaml")


def test_fewer_aliases_are_read_but_are_too_many_parameters(tmp_path):
    (tmp_path / "a.yaml").write_text(multiplying(5))
    assert read_yaml(tmp_path / "a.yaml")["other"]["ros__parameters"]["a1"]["k8"] == {"k": 1}
    with pytest.raises(InputError, match="10,000 parameters"):
        read_parameters(tmp_path / "a.yaml")


def test_a_dictionary_that_unpacks_to_too_much(tmp_path):
    atoms = np.zeros((20_000, 128), "f4")
    np.savez_compressed(tmp_path / "a.npz", format=1, frequencies=np.arange(20_000), atoms=atoms)
    tracemalloc.start()
    with pytest.raises(InputError, match="too large"):
        Dictionary.load(tmp_path / "a.npz")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < atoms.nbytes / 10


def test_a_dictionary_whose_header_claims_too_much(tmp_path):
    np.savez(tmp_path / "a.npz", format=1, frequencies=[100.0])
    header, claim = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": (10**13, 128)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        archive.writestr("atoms.npy", header.getvalue())
    with pytest.raises(InputError, match="too large"):
        Dictionary.load(tmp_path / "a.npz")
