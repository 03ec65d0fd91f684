"""Runs nodes as real processes and talks to them over DDS, for tests and benchmarks."""

import array
import os
import signal
import subprocess
import time
import uuid
from contextlib import suppress
from pathlib import Path

import numpy as np
import rclpy
import yaml
from ament_index_python import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import ListParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from srpnmf_ros.msg import AudioFrame

from srpnmf_ros.nodes.diagnostics import LOG_REPEAT

PATIENCE = 60.0  # s; only a failing test waits this long
RESEND = 1.0  # s between repeats of a request
EPOCH_NS = 1_700_000_000 * 10**9
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def executable(name):
    return Path(get_package_prefix("srpnmf_ros"), "lib", "srpnmf_ros", name)


def stamp_ns(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def audio_frames(samples, rate=16000, size=1600, first_sample=0, start_ns=EPOCH_NS):
    """AudioFrames of samples[frame, channel]; sample 0 of the stream is at `start_ns`."""
    frames = []
    for start in range(0, len(samples), size):
        frame = AudioFrame(
            first_sample=first_sample + start,
            sample_rate=rate,
            channels=samples.shape[1],
            data=array.array("f", samples[start : start + size].astype(np.float32).tobytes()),
        )
        frame.header.frame_id = "ears"
        frame.header.stamp = Time(
            nanoseconds=start_ns + frame.first_sample * 10**9 // rate
        ).to_msg()
        frames.append(frame)
    return frames


def transform(parent, child, pose, stamp_ns=0):
    """A TransformStamped of a `Pose`."""
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = parent, Time(nanoseconds=stamp_ns).to_msg()
    turn, shift = message.transform.rotation, message.transform.translation
    turn.x, turn.y, turn.z, turn.w = pose.orientation
    shift.x, shift.y, shift.z = pose.position
    return message


def values_of(status):
    return {each.key: each.value for each in status.values}


class Process(subprocess.Popen):
    """A command in a process group of its own, with its output kept in a file."""

    def __init__(self, command, log, env=None):
        self.log, self._started = log, time.monotonic()
        with log.open("w") as output:
            super().__init__(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | {"ROS_LOG_DIR": str(log.parent)} | dict(env or {}),
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def is_throttled(self, words):
        """Whether the words were logged, and no more often than a lasting fault may be."""
        return 1 <= self.output.count(words) <= 1 + (time.monotonic() - self._started) / LOG_REPEAT

    def interrupt(self):
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.pid, signal.SIGINT)
        return self.wait(PATIENCE)


class Harness:
    """A node in this process, in a fresh namespace in which topic names are resolved."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.namespace = f"/test_{uuid.uuid4().hex[:8]}"
        self.processes = []
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("harness", namespace=self.namespace, context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self._diagnostics = self.collect(DiagnosticArray, "/diagnostics")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            if process.poll() is None:
                # Gently first: a killed node leaves its shared memory behind.
                with suppress(subprocess.TimeoutExpired):
                    process.interrupt()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.node.destroy_node()
        self.context.shutdown()

    def run(self, *command, env=None):
        """Start any command. It is ended with the harness."""
        self.processes.append(Process(command, self.folder / f"{len(self.processes)}.log", env))
        return self.processes[-1]

    def start(self, name, parameters=None, *, namespace=None, arguments=(), env=None, prefix=()):
        """Start one of the package's executables, by default in the harness's namespace."""
        ros_arguments = ["--ros-args", "-r", f"__ns:={namespace or self.namespace}", *arguments]
        if parameters:
            file = self.folder / f"{len(self.processes)}.yaml"
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            ros_arguments += ["--params-file", file]
        return self.run(*prefix, executable(name), *ros_arguments, env=env)

    def collect(self, kind, topic, qos=1000):
        """A list that fills with the topic's messages whenever the harness waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def connect(self, kind, topic):
        """Like `collect`, once a publisher is there."""
        messages = self.collect(kind, topic)
        self.wait(lambda: self.node.count_publishers(self.node.resolve_topic_name(topic)), topic)
        return messages

    def publisher(self, kind, topic, qos=1000):
        """A publisher that somebody already listens to."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def meet(self, node):
        """Wait until a node has matched all our topics so far. Until then it may miss or omit any.

        DDS announces endpoints in order, and a call needs two that are newer than the rest.
        """
        self.call(ListParameters, f"{node}/list_parameters")

    def wait(self, condition, what="the condition", timeout=PATIENCE):
        """Take messages until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                logs = "\n".join(process.output for process in self.processes)
                raise TimeoutError(f"Waited in vain for {what}. Output:\n{logs}")
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def statuses(self, condition=lambda status: True, node="", since=0):
        """This namespace's DiagnosticStatuses so far that meet the condition."""
        prefix = f"{self.namespace[1:]}/{node}"
        recent = (each for each in self._diagnostics if stamp_ns(each) >= since)
        statuses = (each for message in recent for each in message.status)
        return [each for each in statuses if each.name.startswith(prefix) and condition(each)]

    def status(self, condition=lambda status: True, node="", since=None):
        """Wait for a status that is stamped from now on, or from `since` in ns.

        For one that comes only once, `meet` the node and give a time before its cause.
        """
        since = time.time_ns() if since is None else since
        return self.wait(lambda: self.statuses(condition, node, since), "a diagnostic status")[0]

    def call(self, kind, service, **request):
        """Call a service until it answers, which it can't before it has matched the client."""
        client = self.node.create_client(kind, service)
        self.wait(client.service_is_ready, service)
        futures = [client.call_async(kind.Request(**request))]
        again = self.node.create_timer(
            RESEND, lambda: futures.append(client.call_async(kind.Request(**request)))
        )
        answered = self.wait(lambda: [each for each in futures if each.done()], service)
        self.node.destroy_timer(again)
        self.node.destroy_client(client)
        return answered[0].result()

    def state(self, node):
        """The label of a managed node's state."""
        return self.call(GetState, f"{node}/get_state").current_state.label

    def drive(self, node, transition, state):
        """Ask for a transition as a lifecycle manager does, and check where it leads."""
        wanted = Transition(id=getattr(Transition, f"TRANSITION_{transition.upper()}"))
        self.call(ChangeState, f"{node}/change_state", transition=wanted)
        assert self.state(node) == state

    def set_parameter(self, node, name, value):
        """Set a running node's parameter and return the SetParametersResult."""
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(SetParameters, f"{node}/set_parameters", parameters=parameters).results[0]
