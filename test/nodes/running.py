"""A localization node with both its ends connected."""

from ros_harness import stamp_ns
from scenes import ARRAY
from srpnmf_ros.msg import AudioFrame, DoaArray, SourceCount

NODE = "localization_node"


class Running:
    def __init__(self, ros, parameters=ARRAY, space="", qos=1000, **options):
        self.ros = ros
        namespace = f"{ros.namespace}/{space}".rstrip("/")
        self.process = ros.start(NODE, parameters, namespace=namespace, **options)
        prefix = space and f"{space}/"
        self.doa = ros.collect(DoaArray, f"{prefix}doa")
        self.counts = ros.collect(SourceCount, f"{prefix}source_count")
        self.audio = ros.publisher(AudioFrame, f"{prefix}audio", qos)
        ros.meet(f"{prefix}{NODE}")

    def await_results(self, end_ns):
        both = self.doa, self.counts
        self.ros.wait(lambda: all(each and stamp_ns(each[-1]) == end_ns for each in both))

    def hear(self, frames):
        """Send frames and return their results. It waits for each, so no machine is overloaded."""
        start = len(self.doa)
        for frame in frames:
            self.audio.publish(frame)
            length_ns = len(frame.data) // frame.channels * 10**9 // frame.sample_rate
            if (end_ns := stamp_ns(frame) + length_ns) % 10**8 == 0:
                self.await_results(end_ns)
        return self.doa[start:]
