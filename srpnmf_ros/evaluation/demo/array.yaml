positions:
- [-0.032, 0.0, 0.0]
- [0.0, -0.032, 0.0]
- [0.032, 0.0, 0.0]
- [0.0, 0.032, 0.0]
channels: [1, 2, 3, 4]
facing: [0.0, 0.0, 1.0]
playback_channels: [5]
stream_channels: 6
