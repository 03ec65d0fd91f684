"""Both nodes on the bundled recording, with the results shown beside the truth."""

from srpnmf_ros.nodes import launching
from srpnmf_ros.nodes.demo import RECORDING

ARGUMENTS = {name: launching.ARGUMENTS[name] for name in ("namespace", "rviz")}


def generate_launch_description():
    return launching.describe(ARGUMENTS, actions)


def actions(arguments):
    array = {"array.name": RECORDING.array}
    # demo_node ends the launch. Looped, the audio doesn't stop while it works out the score.
    playing = {"file": str(RECORDING.file), "loop": True}
    return [
        *launching.rviz(arguments),
        launching.node("demo_node", arguments),
        launching.node("localization_node", arguments, array),
        launching.node("capture_node", arguments, array | playing),
    ]
