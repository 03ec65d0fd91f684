name: ReSpeaker USB Mic Array v2.0
device: ReSpeaker 4 Mic Array
sample_rate: 16000
stream_channels: 6
channels: [1, 2, 3, 4]
playback_channels: [5]
positions:  # metres
  - [-0.032, 0, 0]
  - [0, -0.032, 0]
  - [0.032, 0, 0]
  - [0, 0.032, 0]
source: The vendor's files; ODAS has the same.
cautions: >-
  Flash the 6-channel firmware: the 1-channel one has no raw microphones. Channel 0 is processed
  audio.
