"""The preparation and the shipped reader, on pictures made here."""

from itertools import pairwise

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

from benchmarks.handwriting_data import on_canvas, place_strokes
from benchmarks.handwriting_pictures import KINDS, side_by_side, unseen_scribble
from nnplay.data import mnist
from nnplay.errors import InputError
from nnplay.reading import framing
from nnplay.reading.answer import read_picture
from nnplay.reading.network import WEIGHTS_FILE, read, reader
from nnplay.reading.pictures import open_picture
from nnplay.reading.preparation import STAGES, prepare
from nnplay.reading.splitting import MAX_DIGITS
from nnplay.reading.strokes import sample_strokes, scribble_strokes


def drawn(digit, side=180, corner=(80, 50), width=10):
    return on_canvas([stroke * side + corner for stroke in sample_strokes(digit, 0)], width)


def lines(*strokes, width=8):
    return on_canvas([np.array(stroke, float) for stroke in strokes], width)


def test_the_shipped_reader_is_small_and_fits_its_layers():
    layers, weights = reader()
    assert WEIGHTS_FILE.stat().st_size <= 2_000_000
    assert [w.shape for w in weights[::2]] == [x.kernel_shape for x in layers if x.learns]
    assert [layer.inputs for layer in layers[1:]] == [layer.outputs for layer in layers[:-1]]


def test_the_reader_reads_mnist():
    images, labels = (array[:1000] for array in mnist.validation())
    guesses = read(images)
    assert np.mean([guess.digit for guess in guesses] == labels) >= 0.99
    assert np.mean([guess.sure for guess in guesses]) >= 0.97
    assert np.allclose([guess.probabilities.sum() for guess in guesses], 1, atol=1e-5)


def test_preparation_leaves_mnist_nearly_as_it_is():
    images = mnist.validation().images[:60]
    prepared = np.array([prepare(Image.fromarray(image))[0].image for image in images])
    assert np.median(np.abs(prepared.astype(int) - images).mean(axis=(1, 2))) < 1


def test_sample_digits_are_seeded_and_read_at_any_size_place_and_width():
    random = np.random.default_rng(0)
    for seed, digit in np.ndindex(4, 10):
        strokes = sample_strokes(digit, seed)
        assert np.array_equal(np.vstack(strokes), np.vstack(sample_strokes(digit, seed)))
        assert np.abs(np.vstack(strokes) - 0.5).max() <= 0.5
        assert read_picture(on_canvas(*place_strokes(strokes, random))).text == str(digit)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_picture_is_read(kind):
    random = np.random.default_rng(0)
    for digit in (6,) if kind == "12-megapixel photo" else (1, 4, 6, 7):
        reading = read_picture(open_picture(KINDS[kind](sample_strokes(digit, 1), random)))
        assert (reading.text, reading.sure) == (str(digit), True)


@pytest.mark.parametrize("width", [2, 8, 20, 34])
def test_the_prepared_image_has_mnists_size_centre_and_stroke_width(width):
    (digit,) = prepare(drawn(3, width=width))
    assert (digit.image.shape, digit.image.dtype) == ((28, 28), np.uint8)
    assert max(framing.crop(digit.image).shape) == 20
    assert np.allclose(ndimage.center_of_mass(digit.image), 14, atol=0.51)
    assert 1.7 < framing.stroke_width(digit.image / 255) < 4


def test_stroke_width_matches_a_ring_of_known_width():
    radius = np.hypot(*np.ogrid[-100:101, -100:101])
    assert framing.stroke_width(np.clip(6.5 - abs(radius - 70), 0, 1)) == pytest.approx(
        12, rel=0.03
    )


@pytest.mark.parametrize("scale", [1, 6])
def test_a_box_is_in_the_pictures_own_pixels(scale):
    picture = drawn(2).resize((340 * scale, 280 * scale), Image.Resampling.NEAREST)
    (digit,) = prepare(picture)
    assert np.allclose(digit.box, ImageOps.invert(picture).getbbox(), atol=scale + 1)


@pytest.mark.parametrize("stage", STAGES)
def test_skipping_a_stage_changes_what_the_network_sees(stage):
    picture = side_by_side([sample_strokes(4, 0), sample_strokes(2, 0)], np.random.default_rng(1))
    picture = ImageOps.expand(picture.point(lambda grey: 255 * (grey > 0)), 120, 255)
    ImageDraw.Draw(picture).circle((15, 15), 4, 0)
    whole, skipped = prepare(picture), prepare(picture, frozenset({stage}))
    assert list(whole[0].stages) == list(skipped[0].stages) == list(STAGES)
    assert np.abs(whole[0].image.astype(int) - skipped[0].image).sum() > 1000


def test_any_choice_of_stages_gives_an_image():
    for choice in np.ndindex(*[2] * len(STAGES)):
        skip = frozenset(key for key, skipped in zip(STAGES, choice, strict=True) if skipped)
        assert prepare(drawn(5, width=3), skip)[0].image.any()
        assert prepare(Image.new("RGBA", (60, 50), "white"), skip) == []


def test_digits_side_by_side_are_a_number():
    strokes = [sample_strokes(int(digit), 2) for digit in "1147050"]
    reading = read_picture(side_by_side(strokes, np.random.default_rng(0)))
    assert reading.text == "1147050"
    boxes = [digit.box for digit in reading.digits]
    assert all(one.right <= other.left for one, other in pairwise(boxes))
    assert reading.probability == pytest.approx(np.prod([g.probability for g in reading.guesses]))


@pytest.mark.parametrize(
    ("text", "strokes"),
    [
        ("4", ([(120, 50), (100, 160), (175, 160)], [(195, 60), (190, 240)])),
        (
            "5",
            (
                [(120, 70), (110, 140), (170, 135), (195, 180), (165, 230), (105, 220)],
                [(142, 60), (220, 52)],
            ),
        ),
        ("1", ([(130, 95), (170, 50), (170, 210)], [(125, 230), (215, 230)])),
        ("11", ([(150, 50), (110, 230)], [(200, 50), (160, 230)])),
    ],
)
def test_separate_strokes_are_grouped_as_a_person_would(text, strokes):
    assert read_picture(lines(*strokes)).text == text


def test_two_digits_that_touch_are_cut_apart():
    angles = np.linspace(0, 2 * np.pi, 40)
    zero = np.c_[222 + 50 * np.cos(angles), 140 + 80 * np.sin(angles)]
    seven = [(70, 62), (160, 60), (110, 220)], [(90, 140), (172, 140)]
    assert read_picture(lines(*seven, zero)).text == "70"


def test_too_many_digits_are_refused():
    ones = [[(10 + 14 * i, 100), (10 + 14 * i, 125)] for i in range(MAX_DIGITS + 1)]
    assert read_picture(lines(*ones[1:], width=3)).text == "1" * MAX_DIGITS
    with pytest.raises(InputError, match="more than 20 digits"):
        prepare(lines(*ones, width=3))


def test_a_black_speck_does_not_hide_faint_pencil():
    picture = drawn(3, width=3).point(lambda grey: 190 + grey // 5)
    ImageDraw.Draw(picture).circle((20, 30), 3, 0)
    assert read_picture(picture).text == "3"


def test_a_frame_a_desk_or_a_tight_crop_does_not_matter():
    seven = lines([(100, 60), (220, 60), (150, 220)], width=14)
    tight = seven.crop(ImageOps.invert(seven).getbbox())
    for picture in (ImageOps.expand(seven, 2, 0), ImageOps.expand(seven, 90, 70), tight):
        assert read_picture(picture).text == "7"


def test_blank_pictures_predict_nothing():
    rows, columns = np.indices((200, 300))
    grain = np.random.default_rng(0).normal(0, 12, rows.shape)
    shadow = 220 - columns / 6 - 70 * (rows > columns)
    vignette = 250 - ((rows - 100) ** 2 + (columns - 150) ** 2) / 400
    papers = [Image.fromarray(np.uint8(grey)) for grey in (150 + grain, shadow, vignette)]
    plain = [Image.new("RGBA", (340, 280), colour) for colour in ("white", "black", (0, 0, 0, 0))]
    for picture in [*papers, *plain, lines([(50, 50), (51, 50)])]:
        assert read_picture(picture) == ("", 0, False, [], [])


@pytest.mark.parametrize("scribble", [scribble_strokes, unseen_scribble])
def test_scribbles_get_a_guess_that_is_not_sure(scribble):
    random = np.random.default_rng(5)
    readings = [
        read_picture(on_canvas(*place_strokes(scribble(random), random))) for _ in range(40)
    ]
    assert np.mean([bool(reading.text) and not reading.sure for reading in readings]) >= 0.8


def test_odd_shapes_and_contents_give_a_reading_or_a_message():
    random = np.random.default_rng(0)
    sizes = [(1, 1), (1, 5000), (5000, 2), *random.integers(2, 90, (60, 2)).tolist()]
    for size in sizes:
        channels = random.choice([2, 3, 4])
        cells = random.random((*random.integers(1, 12, 2), channels)) ** random.choice([1, 8])
        picture = Image.fromarray(np.uint8(255 * cells)).resize(size, int(random.choice([0, 3])))
        try:
            reading = read_picture(picture, frozenset(k for k in STAGES if random.random() < 0.2))
        except InputError as error:
            assert "digits" in str(error)
        else:
            assert 0 <= reading.probability <= 1
            assert all(d.box.right <= size[0] and d.box.bottom <= size[1] for d in reading.digits)
