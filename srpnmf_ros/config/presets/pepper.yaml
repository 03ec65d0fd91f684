name: Pepper robot
device: AD1989A_inputs
sample_rate: 48000
stream_channels: 4
channels: [0, 1, 2, 3]
positions:  # metres
  - [-0.0267, 0.0343, 0]
  - [-0.0267, -0.0343, 0]
  - [0.0313, 0.0343, 0]
  - [0.0313, -0.0343, 0]
source: ODAS's configuration, in the channel order of the NAOqi driver.
cautions: >-
  The microphones are in the head, so directions turn with it.
