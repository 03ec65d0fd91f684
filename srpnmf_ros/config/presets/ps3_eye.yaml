name: PlayStation Eye
device: USB Camera-B4.09.24.1
sample_rate: 16000
stream_channels: 4
channels: [0, 1, 2, 3]
positions:  # metres
  - [0, -0.03, 0]
  - [0, 0.01, 0]
  - [0, -0.01, 0]
  - [0, 0.03, 0]
source: ODAS's configuration; HARK has the same.
cautions: >-
  The channels don't run from one end to the other. A line can't tell front from back, so talkers
  are reported in front.
