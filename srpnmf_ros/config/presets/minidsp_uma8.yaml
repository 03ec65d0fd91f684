name: miniDSP UMA-8
device: micArray RAW SPK
sample_rate: 16000
stream_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6]
positions:  # metres
  - [0, 0, 0]
  - [0, 0.043, 0]
  - [0.037, 0.021, 0]
  - [0.037, -0.021, 0]
  - [0, -0.043, 0]
  - [-0.037, -0.021, 0]
  - [-0.037, 0.021, 0]
source: ODAS's configuration.
cautions: >-
  Flash the raw firmware. Channel 7 is always zero. Levels are low: about -85 dBFS in a quiet
  room.
