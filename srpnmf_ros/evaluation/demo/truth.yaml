recordings:
- file: demo.flac
  array: array.yaml
  talkers:
  - {azimuth_deg: 30.0, elevation_deg: 20.0, start: 1.0, end: 8.3}
  - {azimuth_deg: -100.0, elevation_deg: 25.0, start: 4.5, end: 13.0}
  - {azimuth_deg: 70.0, elevation_deg: 22.0, start: 11.5, end: 17.5, azimuth_rate_deg: 15.0}
  - {azimuth_deg: 160.0, elevation_deg: 22.0, start: 17.5, end: 20.0}
  - {azimuth_deg: -35.0, elevation_deg: 15.0, start: 16.0, end: 21.0}
  duration: 24.0
