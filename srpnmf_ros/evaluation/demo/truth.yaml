recordings:
- file: demo.flac
  array: array.yaml
  talkers:
  - {azimuth_deg: 30.0, elevation_deg: 20.0, start: 1.0, end: 8.3, person: a}
  - {azimuth_deg: -100.0, elevation_deg: 25.0, start: 4.5, end: 13.0, person: b}
  - {azimuth_deg: 80.0, elevation_deg: 22.0, start: 11.5, end: 15.5, azimuth_rate_deg: 15.0, person: c}
  - {azimuth_deg: 140.0, elevation_deg: 22.0, start: 15.5, end: 17.0, person: c}
  - {azimuth_deg: 30.0, elevation_deg: 20.0, start: 19.0, end: 21.5, person: a}
  duration: 24.0
  sounds:
  - {azimuth_deg: -40.0, elevation_deg: 15.0, start: 17.2, end: 20.28}
  - {azimuth_deg: -155.0, elevation_deg: 10.0, start: 22.0, end: 22.73}
