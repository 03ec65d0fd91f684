name: ReSpeaker 4-Mic Array for Raspberry Pi
device: seeed-4mic-voicecard
sample_rate: 16000
stream_channels: 4
channels: [0, 1, 2, 3]
positions:  # metres
  - [-0.0405, 0, 0]
  - [0, 0.0405, 0]
  - [0.0405, 0, 0]
  - [0, -0.0405, 0]
source: ODAS's configuration.
cautions: >-
  On some starts the driver shifts the channels by two. Every direction is then off by 180
  degrees, and nothing in the audio shows it.
