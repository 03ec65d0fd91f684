"""Which device is opened, and how. The names are in the form that PortAudio gives sound cards."""

from dataclasses import replace

import pytest

from srpnmf_ros import InputError, MicArray
from srpnmf_ros.config.arrays import ArrayFile, load_array_file
from srpnmf_ros.io.device.choice import Device, DeviceError, choose
from srpnmf_ros.io.device.microphone import preset_of, request_for

LAPTOP = Device(0, "HDA Intel PCH: ALC257 Analog (hw:0,0)", 2, 44100)
ARRAY = Device(1, "ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", 6, 16000)
TWIN = replace(ARRAY, index=2, name=ARRAY.name.replace("hw:1", "hw:2"))
SERVER = Device(3, "pulse", 32, 44100)
PRESET = load_array_file("respeaker_usb_v2")
SQUARE = PRESET.array.positions


def test_a_preset_finds_its_device_and_is_recognised_by_it():
    again = replace(ARRAY, index=4, name="ReSpeaker 4 Mic Array Multichannel", host_api=1)
    assert choose(request_for(PRESET), [LAPTOP, ARRAY, SERVER, again]) == ARRAY
    assert [preset_of(each.name) for each in (ARRAY, LAPTOP)] == ["respeaker_usb_v2", None]


@pytest.mark.parametrize("other", ["mic2", "mic-rear", "mic_rear", "webmic", "default"])
def test_a_device_with_a_similar_name_is_not_taken(other):
    with pytest.raises(DeviceError, match=f"not found.*{other}"):
        choose(request_for(PRESET, "mic"), [Device(0, other, 6, 16000)])


def test_two_of_a_kind_must_be_told_apart():
    with pytest.raises(DeviceError, match="any of"):
        choose(request_for(PRESET), [ARRAY, TWIN])
    assert choose(request_for(PRESET, "hw:2,0"), [ARRAY, TWIN]) == TWIN


def test_a_device_may_return_as_another_card_but_no_other_may_take_its_place():
    assert choose(replace(request_for(PRESET), same_as=ARRAY.name), [LAPTOP, TWIN]) == TWIN
    intruder = replace(ARRAY, name="Webcam: USB Audio (hw:1,0)")
    with pytest.raises(DeviceError, match="not found"):
        choose(replace(request_for(PRESET, "hw:1,0"), same_as=ARRAY.name), [intruder])


def test_a_card_that_the_kernel_lists_and_portaudio_does_not_is_busy():
    cards = " 1 [ArrayUAC10     ]: USB-Audio - ReSpeaker 4 Mic Array (UAC1.0)\n"
    with pytest.raises(DeviceError, match="busy"):
        choose(request_for(PRESET), [LAPTOP], cards)


@pytest.mark.parametrize("host_api", [0, 1])
@pytest.mark.parametrize(
    ("listed", "cards"),
    [([replace(ARRAY, channels=0)], ""), ([], "USB-Audio - ReSpeaker 4 Mic Array (UAC1.0)")],
)
def test_a_busy_card_is_not_replaced_by_the_server_that_holds_it(listed, cards, host_api):
    source = Device(5, "ReSpeaker 4 Mic Array (UAC1.0) Multichannel", 6, 16000, host_api)
    with pytest.raises(DeviceError, match="busy"):
        choose(request_for(PRESET), [*listed, source], cards)
    assert choose(request_for(PRESET, source.name), [*listed, source], cards) == source


@pytest.mark.parametrize("device", ["", " ", "1"])
def test_neither_the_default_device_nor_an_index_is_opened(device):
    with pytest.raises(InputError, match="by its name"):
        request_for(ArrayFile(MicArray(SQUARE)), device)


@pytest.mark.parametrize(
    ("described", "wanted", "on_card", "on_server"),
    [
        (PRESET, 0, 6, 6),
        (PRESET, 4, 4, 4),
        (ArrayFile(MicArray(SQUARE)), 0, 6, 4),
        (ArrayFile(MicArray(SQUARE[:3])), 0, 6, 3),
        (ArrayFile(MicArray(SQUARE, [1, 2, 3, 4])), 0, 6, 6),
        (ArrayFile(MicArray(SQUARE, playback_channels=[4])), 0, 6, 6),
    ],
)
def test_a_card_gives_all_its_channels_and_a_server_what_the_array_needs(
    described, wanted, on_card, on_server
):
    request = request_for(described, "any", channels=wanted)
    assert (request.channels_on(ARRAY), request.channels_on(SERVER)) == (on_card, on_server)
