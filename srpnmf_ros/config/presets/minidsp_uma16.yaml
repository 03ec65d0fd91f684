name: miniDSP UMA-16 v2
device: UMA16v2
sample_rate: 44100
stream_channels: 16
channels: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]
positions:  # metres
  - [0.021, -0.063, 0]
  - [0.063, -0.063, 0]
  - [0.021, -0.021, 0]
  - [0.063, -0.021, 0]
  - [0.021, 0.021, 0]
  - [0.063, 0.021, 0]
  - [0.021, 0.063, 0]
  - [0.063, 0.063, 0]
  - [-0.063, 0.063, 0]
  - [-0.021, 0.063, 0]
  - [-0.063, 0.021, 0]
  - [-0.021, 0.021, 0]
  - [-0.063, -0.021, 0]
  - [-0.021, -0.021, 0]
  - [-0.063, -0.063, 0]
  - [-0.021, -0.063, 0]
source: acoular's geometry file.
cautions: >-
  One release of acoular had these positions mirrored; check with `srpnmf calibrate`. They
  describe the board lying flat. If it stands upright, write your own file with the positions in
  the yz plane.
