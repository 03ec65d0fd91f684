"""Who talks in a scene, what else sounds, and when."""

from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.evaluation import placement
from srpnmf_ros.evaluation.scene import Machine, Scene, Sound, Speaker, random_scene
from training.clips import SOUNDS, Clips, Use
from training.random_draws import Random, between, pick

LONG_VOICES = {"sentences": 8.0, "phrases": 1.0, "high": 1.0}
SHORT_VOICES = {"words": 4.0, "sentences": 2.0, "phrases": 1.5, "high": 1.0}
Source = TypeVar("Source", Speaker, Sound)
MUSIC = {"music": 1.0, "tunes": 1.0}


class Casting:
    """Fills scenes from the clips."""

    def __init__(self, clips: Clips, uses: dict[Use, float], random: Random) -> None:
        self._random, self.clip = random, partial(clips.draw, random, uses=uses)

    def meeting(self, array: MicArray) -> Scene:
        """Up to five people talk at length, and some walk."""
        random = self._random
        talkers = pick(random, {0: 6, 1: 21, 2: 24, 3: 26, 4: 19, 5: 4})
        scene = random_scene(
            array,
            int(random.integers(1 << 30)),
            [self.clip(LONG_VOICES) for _ in range(5)],
            talkers=talkers,
            walkers=min(talkers, pick(random, {0: 80, 1: 16, 2: 4})),
            machines=pick(random, {0: 80, 1: 16, 2: 4} if talkers else {0: 3, 1: 10, 2: 7}),
            turns=random.random() < 0.25,
            duration=pick(random, {7.0: 3, 12.0: 1}),
        )
        speakers = list(scene.speakers)
        if talkers > 1 and random.random() < 0.08:
            beside = speakers[0].azimuth_deg + random.uniform(12, 20)
            speakers[-1] = replace(speakers[-1], azimuth_deg=beside, azimuth_rate_deg=0)
        if random.random() < 0.3:  # people who all start at once are not each other's echoes
            silence = random.uniform(0.3, 2)
            speakers = [replace(each, start=each.start or silence) for each in speakers]
        machines = tuple(self._restless(each, scene) for each in scene.machines)
        if speakers and random.random() < 0.08:
            beside, level = speakers[0].azimuth_deg + random.uniform(-25, 25), random.uniform(-6, 2)
            machines = (Machine("fan", beside, level_db=level),)
        scene = replace(scene, speakers=tuple(speakers), machines=machines)
        return self._with_a_sound(scene, 0.2)

    def crowd(self, array: MicArray) -> Scene:
        """Mostly three or four at once, of whom one may be soft, close to another, or by a fan."""
        random = self._random
        scene = random_scene(
            array,
            int(random.integers(1 << 30)),
            [self.clip(LONG_VOICES) for _ in range(4)],
            talkers=pick(random, {1: 12, 2: 22, 3: 32, 4: 34}),
            walkers=pick(random, {0: 88, 1: 12}),
            duration=7.0,
        )
        *speakers, last = scene.speakers
        if speakers and random.random() < 0.2:
            last = replace(last, level_db=last.level_db - random.uniform(4, 13))
        if speakers and random.random() < 0.1:
            beside = speakers[0].azimuth_deg + random.choice([-1, 1]) * random.uniform(12, 20)
            last = replace(last, azimuth_deg=beside)
        speakers.append(last)
        if random.random() < 0.3:
            speakers = [replace(each, start=random.uniform(0, 3.5)) for each in speakers]
        if random.random() < 0.25 / len(speakers):
            beside, level = last.azimuth_deg + random.uniform(-25, 25), random.uniform(-6, 3)
            scene = replace(scene, machines=(Machine("fan", beside, level_db=level),))
        return replace(
            scene,
            speakers=tuple(speakers),
            t60=random.uniform(0.2, 0.75),
            snr_db=pick(random, {-2: 1, 6: 5, 16: 4}) + random.uniform(0, 10),
            gain_error_db=random.uniform(0, 1.5),
            position_error=random.uniform(0, 0.0015),
        )

    def household(self, array: MicArray) -> Scene:
        """Words, short phrases and other sounds follow each other, or overlap."""
        random, scene = self._random, self._empty(array, 12.0)
        time, spoken = random.uniform(0, 2), pick(random, {0.0: 1, 0.45: 5})
        while time < scene.duration - 0.6:
            if random.random() < spoken:
                length = between(random, 0.3, pick(random, {1.0: 2, 4.0: 1}))
                speaker = Speaker(self.clip(SHORT_VOICES), 0, start=time, end=time + length)
                speaker = replace(speaker, level_db=random.uniform(-4, 4), loop=False)
                scene = replace(scene, speakers=(*scene.speakers, self._placed(speaker, scene)))
                end = scene.end_of(speaker)
            else:
                sound = self._sound(scene, SOUNDS, time, time + between(random, 0.4, 4))
                scene = replace(scene, sounds=(*scene.sounds, sound))
                end = scene.end_of(sound)
            time = max(time + 0.1, end + random.uniform(-0.4, 1.3))
        return self._with_a_sound(scene, 0.35)

    def conversation(self, array: MicArray) -> Scene:
        """A few people who keep their places take turns."""
        random, scene = self._random, self._empty(array, 14.0)
        people = [
            replace(self._placed(Speaker(self.clip(LONG_VOICES), 0), scene), azimuth_deg=azimuth)
            for azimuth in placement.azimuths(array, int(random.integers(1, 5)), random)
        ]
        turns, time = [], random.uniform(0, 1.5)
        while time < scene.duration - 0.6:
            people.insert(0, people.pop(random.integers(len(people) > 1, len(people))))
            end, offset = time + between(random, 0.4, 5), random.uniform(0, 10)
            turns.append(replace(people[0], start=time, end=end, offset=offset))
            time = end + random.uniform(*((-0.3, 1.2) if len(people) > 1 else (0.8, 3.5)))
        return self._with_a_sound(replace(scene, speakers=tuple(turns)), 0.15)

    def _empty(self, array: MicArray, duration: float) -> Scene:
        return random_scene(
            array, int(self._random.integers(1 << 30)), talkers=0, duration=duration
        )

    def _with_a_sound(self, scene: Scene, chance: float) -> Scene:
        """Music, or something else that goes on."""
        random = self._random
        if random.random() > chance:
            return scene
        kinds, start = MUSIC if random.random() < 0.6 else SOUNDS, max(0, random.uniform(-4, 4))
        sound = self._sound(scene, kinds, start, scene.duration)
        sound = replace(sound, loop=True, level_db=random.uniform(-10, 4))
        return replace(scene, sounds=(*scene.sounds, sound))

    def _sound(self, scene: Scene, kinds: dict[str, float], start: float, end: float) -> Sound:
        random = self._random
        sound = Sound(self.clip(kinds), 0, start=start, end=end, level_db=random.uniform(-10, 8))
        offset = random.uniform(0, 4) * (random.random() < 0.4)
        return self._placed(replace(sound, offset=offset, loop=random.random() < 0.2), scene)

    def _placed(self, source: Source, scene: Scene) -> Source:
        """Clear of all that sounds at about the same time."""
        random, others = self._random, (*scene.speakers, *scene.sounds)
        taken = [each.azimuth_deg for each in others if each.end > source.start - 3]
        return replace(
            source,
            azimuth_deg=placement.free_azimuth(scene.array, taken, random),
            elevation_deg=placement.elevation(scene.array, random),
            distance=random.uniform(1, 3),
        )

    def _restless(self, machine: Machine, scene: Scene) -> Machine:
        """Half the machines change speed often. A servo's gliding whine is almost a voice."""
        random = self._random
        if random.random() < 0.5:
            return machine
        times = np.cumsum([between(random, 0.02, 4) for _ in range(16)])
        speeds = np.repeat(random.uniform(0.4, 1.6, 8) * (random.random(8) < 0.7), 2)
        return replace(
            machine,
            speeds=tuple(zip(times, speeds, strict=True)),
            pitch=between(random, 70, 600),
            air_db=random.uniform(-35, 0) * (machine.kind == "motor"),
            level_db=machine.level_db + (0 if scene.speakers else random.uniform(0, 12)),
        )
