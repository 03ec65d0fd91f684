name: ReSpeaker 6-Mic Circular Array
device: seeed-8mic-voicecard
sample_rate: 16000
stream_channels: 8
channels: [0, 1, 2, 3, 4, 5]
playback_channels: [6, 7]
positions:  # metres
  - [-0.0232, 0.0401, 0]
  - [-0.0463, 0, 0]
  - [-0.0232, -0.0401, 0]
  - [0.0232, -0.0401, 0]
  - [0.0463, 0, 0]
  - [0.0232, 0.0401, 0]
source: ODAS's configuration.
cautions: >-
  The driver may shift all channels each time the device is opened, which is reported as shifted
  channels.
