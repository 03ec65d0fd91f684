name: MATRIX Creator
sample_rate: 16000
stream_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6, 7]
positions:  # metres
  - [0.020091, -0.048504, 0]
  - [-0.020091, -0.048504, 0]
  - [-0.048504, -0.020091, 0]
  - [-0.048504, 0.020091, 0]
  - [-0.020091, 0.048504, 0]
  - [0.020091, 0.048504, 0]
  - [0.048504, 0.020091, 0]
  - [0.048504, -0.020091, 0]
source: The vendor's files; ODAS has the same.
cautions: >-
  Its device name is not known, so give `device` yourself; `srpnmf doctor` lists the names.
