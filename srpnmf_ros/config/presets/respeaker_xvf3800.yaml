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
  Flash the 6-channel firmware (v2.1.0_16k6ch). If the raw channels are zeros, the card's ALSA
  capture controls are muted: with alsamixer or amixer, turn on its switches (numid=8) and raise
  its volumes (numid=10). The vendor draws the angles clockwise, so left and right may be swapped;
  `srpnmf calibrate` finds out.
