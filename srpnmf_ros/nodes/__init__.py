"""The ROS nodes: the only code that imports rclpy."""

import os
import signal
import sys
import threading
from pkgutil import resolve_name
from typing import Any

from srpnmf_ros.errors import InputError

REFUSED = 2  # the exit status of a node that won't start; a crash gives 1
BAG_HEADING = "bag_heading"  # the topic on which a played bag's poses go with its audio
RESEND_WAIT = 2.0  # s in which DDS sends a lost message again
# Names a file that exists while the node is deactivated, so that a mute outlasts a crash.
MUTE_VARIABLE = "SRPNMF_MUTE_FILE"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(node_class: str) -> None:
    """Run the node `module:Class` until Ctrl-C."""
    # Blocked in every thread to come, a signal can't cut short the imports or the shutdown, though
    # `ros2 launch` repeats the terminal's.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from srpnmf_ros.nodes import base, dds

    dds.use_profile()
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(
            f"ROS refused the arguments: {error}\nIn a parameter list, write every number the "
            "same way: [0.032, 0.0, 0.0], not [0.032, 0, 0].",
            file=sys.stderr,
        )
        sys.exit(REFUSED)
    try:
        node = resolve_name(node_class)()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            if isinstance(node, base.BaseNode):
                node.start()
            _spin_until_signal(executor)
        finally:
            node.destroy_node()
            # Not for a node that is half made: from Kilted on, this would call its destroy_node.
            rclpy.try_shutdown()
    except InputError as error:
        rclpy.logging.get_logger("srpnmf_ros").fatal(str(error))
        sys.exit(REFUSED)


def _spin_until_signal(executor: Any) -> None:
    """A thread waits for the signal, since rclpy would make a new timer for every timed wait."""
    stopping = threading.Event()

    def watch() -> None:
        signal.sigwait(STOP_SIGNALS)
        executor.create_task(stopping.set)

    threading.Thread(target=watch, daemon=True).start()
    while not stopping.is_set():
        executor.spin_once()
