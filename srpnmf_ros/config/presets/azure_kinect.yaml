name: Azure Kinect DK
device: Azure Kinect Microphone Array
sample_rate: 48000
stream_channels: 7
channels: [0, 1, 2, 3, 4, 5, 6]
positions:  # metres
  - [0, 0, 0]
  - [-0.04, 0, 0]
  - [-0.02, 0.035, 0]
  - [0.02, 0.035, 0]
  - [0.04, 0, 0]
  - [0.02, -0.035, 0]
  - [-0.02, -0.035, 0]
source: Users' configurations, which differ from each other.
cautions: >-
  Check the orientation with `srpnmf calibrate`. The XVF3800 has the same ALSA card id, `Array`,
  so choose the device by its full name.
