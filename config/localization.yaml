# A starting point for a robot's parameter file. Copy it, and uncomment what you change:
#   ros2 launch srpnmf_ros localization.launch.py params_file:=my_robot.yaml
#   srpnmf locate recording.wav --params my_robot.yaml
# docs/parameters.md lists every parameter.

/**:
  ros__parameters:
    array:
      # A preset (see `srpnmf arrays`), or the path of an array file.
      name: respeaker_usb_v2
      # Or, instead of a name: x, y, z of each microphone in metres, and each one's channel.
      # positions: [-0.032, 0.0, 0.0,  0.0, -0.032, 0.0,  0.032, 0.0, 0.0,  0.0, 0.032, 0.0]
      # channels: [1, 2, 3, 4]
      # facing: [0.0, 0.0, 1.0]

    # Seconds between estimates, and so between audio messages.
    period: 0.1

/**/capture_node:
  ros__parameters:
    # The TF frame in which the microphones' positions, and so the directions, are given.
    frame_id: mic_array
    # Words of the sound device's name (see `srpnmf doctor`). Most presets know their own.
    # device: ReSpeaker

/**/localization_node:
  ros__parameters:
    # Seconds for which a talker still counts after last being heard.
    window: 2.0

    counting:
      # The most talkers reported at once.
      max_sources: 5

    # Report nothing from these azimuths (degrees, from and to, counter-clockwise), such as
    # the robot's own loudspeaker behind the array.
    # ignore_sectors: [165.0, -165.0]

    # On a robot that turns: where its heading comes from, and its up axis in the array's frame.
    # odometry_topic: /odom
    # up_axis: [0.0, 0.0, 1.0]
