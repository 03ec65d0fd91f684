import pytest

from srpnmf_ros.cli.options import changed_settings, choose_array
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.errors import InputError


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "robot.yaml").write_bytes(text.encode())
        return tmp_path / "robot.yaml"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "localization_node: {ros__parameters: {nmf: {beta: 30.0}}}",
        "/**: {ros__parameters: {nmf.beta: 3e1, robot_radius: 0.2}}",
        "\ufeff/robot/localization_node:\r\n  ros__parameters:\r\n    nmf.beta: 30\r\n",
        "/robot/**: {ros__parameters: {nmf.beta: 30}}\n/**: {ros__parameters: {}}",
        "/**:\n  ros__parameters:\n    array:\n    window:\n\xa0 \xa0 nmf.beta:\xa030",
        "/*/localization_node: {ros__parameters: {nmf.beta: 30}}",
        "/**: {ros__parameters: {nmf.beta: 30}}\nekf_localization_node: {ros__parameters: "
        "{frame_id: odom}}",
        "robot: {head: {localization_node: {ros__parameters: {nmf.beta: 30}}}}",
        "ears: {ros__parameters: {nmf.beta: 30}}\nplanner: {ros__parameters: {rate: 1}}",
        "/**: {ros__parameters: {nmf.beta: 1}}\n/**/localization_node: {ros__parameters: "
        "{nmf.beta: 30}}\nfilter: {ros__parameters: {window: 9}}",
    ],
)
def test_the_ways_to_write_a_setting(saved, text):
    assert changed_settings(saved(text)) == {"nmf.beta": 30.0}


def test_a_strange_name_under_a_wildcard_is_reported_once(saved, caplog):
    path = saved("/**: {ros__parameters: {window: 3, max_sources: 2}}")
    assert read_parameters(path) == read_parameters(path) == {"window": 3}
    assert caplog.text.count("Ignoring the unknown parameter 'max_sources'") == 1


def test_set_wins_over_the_file(saved):
    path = saved("/**: {ros__parameters: {window: 3.0, period: 0.2, frame_id: head}}")
    assert changed_settings(path, ["Window:=4"]) == {"window": 4.0, "period": 0.2}


def test_the_array_comes_from_the_file_unless_it_is_given(saved):
    path = saved("/**: {ros__parameters: {array: {positions: [0, 0.1, 0, 0, -0.1, 0]}}}")
    assert choose_array(None, path).array.positions.tolist() == [[0, 0.1, 0], [0, -0.1, 0]]
    assert len(choose_array("respeaker_usb_v2", path).array) == 4


def test_two_arrays_need_a_namespace(saved):
    path = saved(
        "/a/localization_node: {ros__parameters: {window: 3}}\n"
        "/b/localization_node: {ros__parameters: {window: 4}}"
    )
    assert read_parameters(path, namespace="b") == {"window": 4}
    with pytest.raises(InputError, match="/a/localization_node and /b/localization_node"):
        read_parameters(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("localization_node: {ros__parameters: {windw: 3}}", "Did you mean 'window'"),
        ("/**: {ros__parameters: {nmf: {bta: 3}}}", "Did you mean 'nmf.beta'"),
        ("localization_node: {ros_parameters: {window: 3}}", "ros__parameters"),
        ("/**: {ros__parameters: 3}", "ros__parameters"),
        ("/**: {ros__parameters: {window: 3}, period: 0.2}", "period"),
        ("/**: {ros__parameters: {}}\ncaptrue_node: {ros__parameters: {file: a}}", "capture_node"),
        ("/a/**: {ros__parameters: {window: 3}}\n/b/**: {ros__parameters: {window: 4}}", "differ"),
        ("capture_node: {ros__parameters: {window: 3}}", "`window`.*under `localization_node:`"),
        ("/a/localization_node: {ros__parameters: {device: b}}", "`device`.*under `capture_node:`"),
        ("/**: {ros__parameters: {window:3}}", "Did you mean 'window'"),
        ("window: 3", "ros__parameters"),
        ("", "ros__parameters"),
        ("a: &a {b: *a}", "itself"),
    ],
)
def test_mistakes_are_named(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_parameters(saved(text))
