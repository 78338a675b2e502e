"""Opening picture files, and `nnplay predict`."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from benchmarks.handwriting_data import on_canvas
from benchmarks.handwriting_pictures import ORIENTATION, saved
from nnplay.errors import InputError
from nnplay.reading.answer import read_picture
from nnplay.reading.command import predict_files
from nnplay.reading.pictures import MAX_BYTES, open_picture
from nnplay.reading.strokes import sample_strokes

SIX = on_canvas([stroke * 70 + 10 for stroke in sample_strokes(6, 0)], 6, (120, 90))
FORMATS = ("PNG", "JPEG", "WEBP", "HEIF")


def with_alpha(picture, alpha):
    picture = picture.copy()
    picture.putalpha(alpha)
    return picture


FILES = {
    "16-bit": lambda: saved(Image.fromarray(np.asarray(SIX).astype(np.uint16) * 200 + 9000)),
    "1-bit": lambda: saved(SIX.convert("1")),
    "palette": lambda: saved(SIX.convert("RGB").quantize(8)),
    "transparent palette": lambda: saved(SIX.convert("P"), transparency=255),
    "grey and alpha": lambda: saved(with_alpha(Image.new("L", SIX.size), ImageOps.invert(SIX))),
    "ink cut out": lambda: saved(with_alpha(Image.new("RGB", SIX.size, "white"), SIX)),
    "translucent": lambda: saved(with_alpha(SIX, 128)),
    "transparent margin": lambda: saved(ImageOps.expand(SIX.convert("RGBA"), 30, (0, 0, 0, 0))),
    "CMYK": lambda: saved(SIX.convert("CMYK"), "JPEG"),
    "progressive": lambda: saved(SIX, "JPEG", progressive=True),
    "two photos in one": lambda: saved(SIX, "MPO", save_all=True, append_images=[SIX.rotate(90)]),
    "GIF": lambda: saved(SIX, "GIF"),
    "BMP": lambda: saved(SIX, "BMP"),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_way_of_saving_reads_the_same(kind):
    assert read_picture(open_picture(FILES[kind]())).text == "6"


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_turned_photo_is_opened_upright(file_format):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    picture = open_picture(saved(SIX.rotate(90, expand=True), file_format, exif=exif.tobytes()))
    assert np.abs(np.asarray(picture.convert("L"), int) - np.asarray(SIX)).mean() < 3


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"<svg></svg>", "not a PNG"),
        (lambda: saved(SIX)[:200], "damaged"),
        (lambda: bytes(MAX_BYTES + 1), "50 MB"),
        (lambda: saved(Image.new("1", (9000, 8000)))[:100], "64 megapixels"),
        (lambda: saved(Image.new("1", (15000, 15000)))[:100], "64 megapixels"),
        (lambda: saved(Image.new("1", (30000, 1))), "a side"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        open_picture(make())


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_corrupted_file_opens_whole_or_is_refused(file_format):
    random = np.random.default_rng(0)
    original = np.frombuffer(saved(SIX, file_format), np.uint8)
    refused = 0
    for _ in range(40):
        data = original[: random.choice([len(original), random.integers(1, len(original))])].copy()
        data[random.integers(len(data), size=2)] = random.integers(256, size=2)
        try:
            picture = open_picture(data.tobytes())
        except InputError:
            refused += 1
        else:
            assert np.asarray(picture).shape[:2] == picture.size[::-1]
    assert refused


def test_predict_prints_a_line_a_file_and_carries_on_after_a_bad_one(tmp_path, capsys):
    six, blank, text, missing = (tmp_path / f"{name}.png" for name in ("six", "b", "t", "m"))
    SIX.save(six)
    Image.new("L", (50, 50), 255).save(blank)
    text.write_text("six")

    assert predict_files([text, six, missing, tmp_path, blank]) == 1
    printed = capsys.readouterr()
    first, second = (line.split("\t") for line in printed.out.splitlines())
    assert first[:2] == [str(six), "6"] and 0.9 < float(first[2]) <= 1
    assert second == [str(blank), "-", "0.0000"]
    named = [line.split(": ")[0] for line in printed.err.splitlines()]
    assert named == [str(text), str(missing), str(tmp_path)]
    assert predict_files([six, blank]) == 0
