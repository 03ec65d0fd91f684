name: MATRIX Voice
sample_rate: 16000
stream_channels: 8
channels: [0, 1, 2, 3, 4, 5, 6, 7]
positions:  # metres
  - [0, 0, 0]
  - [-0.03813, 0.00358, 0]
  - [-0.02098, 0.03204, 0]
  - [0.01197, 0.03638, 0]
  - [0.03591, 0.01332, 0]
  - [0.03281, -0.01977, 0]
  - [0.005, -0.03797, 0]
  - [-0.02657, -0.02758, 0]
source: The vendor's files; ODAS has the same.
cautions: >-
  Its device name is not known, so give `device` yourself; `srpnmf doctor` lists the names.
