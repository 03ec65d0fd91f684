name: reSpeaker XVF3800
device: reSpeaker XVF3800 4-Mic Array
sample_rate: 16000
stream_channels: 6
channels: [2, 3, 4, 5]
positions:  # metres
  - [0.033, -0.033, 0]
  - [0.033, 0.033, 0]
  - [-0.033, 0.033, 0]
  - [-0.033, -0.033, 0]
source: The vendor's files.
cautions: >-
  Flash the 6-channel firmware, but not version 2.0.8, whose raw channels are reported to be
  zeros. The vendor draws the angles clockwise, so left and right may be swapped; `srpnmf
  calibrate` finds out.
