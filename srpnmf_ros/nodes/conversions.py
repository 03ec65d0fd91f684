"""Poses and estimates as ROS messages."""

from __future__ import annotations

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Quaternion, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import Header

from srpnmf_ros.acoustics.pose import ORIGIN, Pose, Vector
from srpnmf_ros.io.result_messages import ResultMessages
from srpnmf_ros.msg import Doa, DoaArray, SourceCount, Talker, TalkerArray

UNKNOWN = -1.0  # as the first number of a covariance, by ROS's custom

_CLASSES = (Time, Header, Point, Vector3, Doa, DoaArray, SourceCount, Talker, TalkerArray)
MESSAGES = ResultMessages({each.__name__: each for each in _CLASSES})


def pose_message(pose: Pose, header: Header, frame_id: str) -> Odometry:
    """The pose of the array's frame, or with no child frame that of the robot."""
    message = Odometry(header=header, child_frame_id="" if pose.of_base else frame_id)
    x, y, z, w = pose.orientation
    message.pose.pose.orientation = Quaternion(x=x, y=y, z=z, w=w)
    message.pose.pose.position = point(pose.position or ORIGIN)
    if pose.position is None:
        message.pose.covariance[0] = UNKNOWN
    return message


def pose_in(message: Odometry) -> Pose:
    """The reverse of `pose_message`."""
    turn, place = message.pose.pose.orientation, message.pose.pose.position
    position = None if message.pose.covariance[0] == UNKNOWN else (place.x, place.y, place.z)
    return Pose((turn.x, turn.y, turn.z, turn.w), position, of_base=not message.child_frame_id)


def point(vector: Vector) -> Point:
    return MESSAGES.xyz("Point", vector)
